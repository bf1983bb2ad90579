// Model calls skip Next, whose routing and web streams would cost more than all of the proxy's own work on a long stream.
import type { IncomingMessage, ServerResponse } from "node:http";
import { statusOf } from "#core/errors.ts";
import type { Route } from "#core/feature.ts";
import { bearerToken, respondJson, toAppError } from "#core/http.ts";
import type { Services } from "#core/services.ts";
import { forwardToRun } from "#platform/db/nodes.ts";
import { proxyModelCall } from "./proxy.ts";

const MODEL_PATH = /^\/api\/model(\/[^?]*)/;

/** Returns the run's token. Each provider's SDK sends it in the header where it would send an API key. */
function runTokenOf(headers: Headers): string {
  return bearerToken(headers) ?? headers.get("x-api-key") ?? headers.get("x-goog-api-key") ?? "";
}

/** Serves a model call of a run that is live on this node. Returns false for any other request. */
export function serveModelCall(
  { sessions }: Pick<Services, "sessions">,
  incoming: IncomingMessage,
  response: ServerResponse,
): boolean {
  const path = MODEL_PATH.exec(incoming.url ?? "")?.[1];
  if (!path || incoming.method !== "POST") return false;
  const headers = new Headers(Object.entries(incoming.headers).map(([name, value]) => [name, String(value)]));
  const session = sessions.get(runTokenOf(headers));
  if (!session) return false;

  // The connection must outlive a body that is too large, to carry the refusal.
  const request = { headers, body: incoming.iterator({ destroyOnReturn: false }) };
  proxyModelCall(session, path, request, response).catch((thrown) => {
    if (response.headersSent || response.closed) return void response.destroy();
    const error = toAppError(thrown);
    incoming.resume();
    respondJson(response, statusOf(error), { error: { code: error.code, message: error.message } });
  });
  return true;
}

/** Handles the calls that `serveModelCall` leaves, whose run is on another node or on none. */
export const forwardModelCall: Route = (services, request) =>
  forwardToRun(services, request, runTokenOf(request.headers));
