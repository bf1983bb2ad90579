import { AppError } from "#core/errors.ts";
import { feature, type Route } from "#core/feature.ts";
import { requireActor } from "#platform/access/request-actor.ts";

const mcpRoute: Route = async (services, request) => {
  // MCP requires this check against DNS rebinding. The Host header is no help, because the attacking page controls it.
  const origin = request.headers.get("origin");
  if (origin !== null && ![services.urls.public, services.urls.local].some((url) => new URL(url).origin === origin))
    throw new AppError("forbidden", "This request came from another site.");
  const actor = await requireActor(services, request);
  const { serveMcp } = await import("./server.ts");
  return serveMcp({ ...services, actor, surface: "mcp" }, request);
};

export const mcp = feature({ routes: { mcp: mcpRoute } });
