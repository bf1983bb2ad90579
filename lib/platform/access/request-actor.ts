import type { Actor } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { bearerToken } from "#core/http.ts";
import type { Services } from "#core/services.ts";
import { rateLimiter } from "./rate-limit.ts";
import { authenticate } from "./sessions.ts";

export const SIGNED_OUT = "You are signed out. Sign in from another tab, and then send this again.";

const count = rateLimiter();

/** Counts a request against the API's rate limit, and throws if the limit is exceeded. */
export const enforceRateLimit = ({ config }: Services, key: string): void =>
  count(key, config.current.api.requestsPerMinute);

/** Rejects a cross-origin request, because a page on another site can make the browser send our cookie. */
export function requireSameOrigin({ urls }: Services, { headers }: Request): void {
  const origin = URL.parse(headers.get("origin") ?? "");
  if (!origin || (origin.host !== headers.get("host") && origin.origin !== new URL(urls.public).origin))
    throw new AppError("forbidden", "This request came from another site.");
}

/** Authenticates a request and applies the origin check and the rate limit. Returns the actor. */
export async function requireActor(services: Services, request: Request): Promise<Actor> {
  const actor = await authenticate(services, request.headers);
  const isBrowser = !bearerToken(request.headers) && ["cookie", "origin"].some((name) => request.headers.has(name));
  if (!actor && isBrowser) throw new AppError("unauthenticated", SIGNED_OUT);
  if (!actor)
    throw new AppError("unauthenticated", "Sign in, or send a valid token as `Authorization: Bearer <token>`.");
  if (request.method !== "GET" && !bearerToken(request.headers)) requireSameOrigin(services, request);
  if (!actor.local) enforceRateLimit(services, actor.id);
  return actor;
}
