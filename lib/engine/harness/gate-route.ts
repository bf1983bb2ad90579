import { z } from "zod";
import type { Route } from "#core/feature.ts";
import { bearerToken, MIB, parseJson, readBody } from "#core/http.ts";
import { parseInput } from "#core/input.ts";
import { streamResponse } from "#core/streamed.ts";
import type { ToolResult } from "#core/tool.ts";
import { forwardToRun } from "#platform/db/nodes.ts";

const MAX_CALL_BYTES = 32 * MIB;
/** A call that takes longer gets a streamed response, whose heartbeats keep the host from timing out. */
const STREAM_AFTER_MS = 5000;

const name = z.string().min(1).max(500);
const relayedCall = z.object({ step: name, callId: name, tool: name, input: z.unknown(), subagent: name.optional() });

/** Handles `POST /api/gate`, which is the only way for a harness to run a tool. */
export const gateRoute: Route = async (services, request) => {
  const token = bearerToken(request.headers) ?? "";
  const session = services.sessions.get(token);
  if (!session) return forwardToRun(services, request, token);
  const call = parseInput(relayedCall, parseJson(await readBody(request, MAX_CALL_BYTES)));
  const result = session.callTool(call).catch((error): ToolResult => {
    // The gate rejects only if it could not decide or record the call, and then the attempt must stop.
    session.context.attempt.abandon(error);
    return { output: "The run is ending.", isError: true };
  });

  const slow = Promise.withResolvers<undefined>();
  const timer = setTimeout(slow.resolve, STREAM_AFTER_MS);
  const quick = await Promise.race([result, slow.promise]);
  clearTimeout(timer);
  // The host is on this machine, so compressing the response would only delay it.
  return quick
    ? Response.json(quick, { headers: { "cache-control": "no-transform" } })
    : streamResponse("application/json", async (write) => write(JSON.stringify(await result)));
};
