import type { Actor } from "#core/command.ts";
import { Fault } from "#core/errors.ts";
import { bearerOf } from "#core/http.ts";
import type { Services } from "#core/services.ts";
import { authenticate } from "./sessions.ts";

function isOwnPage({ urls }: Services, { headers }: Request): boolean {
  const origin = URL.parse(headers.get("origin") ?? "");
  return origin !== null && (origin.host === headers.get("host") || origin.origin === new URL(urls.public).origin);
}

/** Who a route handler is serving. Another site's page can send our cookie, so a change by cookie must come from our own. */
export async function requireActor(services: Services, request: Request): Promise<Actor> {
  const actor = await authenticate(services, request.headers);
  if (!actor) throw new Fault("unauthenticated", "Sign in, or send a valid token as `Authorization: Bearer <token>`.");
  if (request.method !== "GET" && !bearerOf(request.headers) && !isOwnPage(services, request)) {
    throw new Fault("forbidden", "This request came from another site.");
  }
  return actor;
}
