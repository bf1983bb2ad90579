// These share one server.
import "./mentions/privacy.ts";
import "./mentions/routing.ts";
