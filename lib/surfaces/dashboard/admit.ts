import { Fault } from "#core/errors.ts";
import type { Route } from "#core/feature.ts";
import { MIB } from "#core/http.ts";
import { rateLimiter } from "#platform/access/rate-limit.ts";
import { authenticate } from "#platform/access/sessions.ts";

/** As next.config.ts has it. Past that, Next fails with no words for a person. */
const MAX_FORM_BYTES = 2 * MIB;
/** A page costs the server about as much as this many commands. */
const PAGE_WEIGHT = 10;

/** They have no name, and their address may be a proxy's, so they are counted together, with ten people's share. */
const STRANGERS = "";

const admit = rateLimiter();

/** Asked before a page is drawn or a form is taken. It refuses by throwing. */
export const admitPage: Route = async (services, { headers, method, url }) => {
  if (Number(headers.get("content-length")) > MAX_FORM_BYTES)
    throw new Fault("too_large", `This form holds more than ${MAX_FORM_BYTES / MIB} MiB. Shorten it.`);
  const actor = await authenticate(services, headers);
  // Sending them to sign in would take the form, and all that is in it, off their screen.
  if (!actor && method === "POST" && new URL(url).pathname !== "/login")
    throw new Fault("unauthenticated", "You are signed out. Sign in from another tab, and then send this again.");
  const { requestsPerMinute } = services.config.current.api;
  if (!actor) admit(STRANGERS, requestsPerMinute);
  else if (!actor.local) admit(actor.id, Math.ceil(requestsPerMinute / PAGE_WEIGHT));
  return new Response(null, { status: 204 });
};
