import { AppError } from "#core/errors.ts";
import type { Route } from "#core/feature.ts";
import { MIB } from "#core/http.ts";
import { rateLimiter } from "#platform/access/rate-limit.ts";
import { SIGNED_OUT } from "#platform/access/request-actor.ts";
import { authenticate } from "#platform/access/sessions.ts";

/** Matches the limit in next.config.ts. Above it, Next fails without a readable message. */
const MAX_FORM_BYTES = 2 * MIB;
/** A page costs the server about as much as this many commands. */
const PAGE_WEIGHT = 10;

/**
 * The rate-limit key for signed-out visitors. They have no id and may share a proxy's address, so they share one limit,
 * equal to that of ten users.
 */
const ANONYMOUS = "";

const admit = rateLimiter();

/**
 * Checks the size, sign-in and rate limits before a page is rendered or a form is handled. Throws to reject the
 * request.
 */
export const admitPage: Route = async (services, { headers, method, url }) => {
  if (Number(headers.get("content-length")) > MAX_FORM_BYTES)
    throw new AppError("too_large", `This form holds more than ${MAX_FORM_BYTES / MIB} MiB. Shorten it.`);
  const actor = await authenticate(services, headers);
  // Redirecting to the sign-in page would discard everything that the user typed into the form.
  if (!actor && method === "POST" && new URL(url).pathname !== "/login")
    throw new AppError("unauthenticated", SIGNED_OUT);
  const { requestsPerMinute } = services.config.current.api;
  if (!actor) admit(ANONYMOUS, requestsPerMinute);
  else if (!actor.local) admit(actor.id, Math.ceil(requestsPerMinute / PAGE_WEIGHT));
  return new Response(null, { status: 204 });
};
