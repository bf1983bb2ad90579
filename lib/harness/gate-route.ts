import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { Fault, messageOf } from "#core/errors.ts";
import type { Route } from "#core/feature.ts";
import { bearerOf, MIB, parseJson, readBody, streamed } from "#core/http.ts";
import { parseInput } from "#core/input.ts";
import type { LiveRun } from "#core/live-run.ts";
import type { ToolResult } from "#core/tool.ts";
import type { GatedCall } from "#gate/run-gate.ts";
import { HARNESS } from "./harnesses.ts";

const MAX_CALL_BYTES = 32 * MIB;
/** A call that takes longer is answered as a stream, whose heartbeats keep the host from giving up. */
const QUICK_MS = 5000;

const name = z.string().min(1).max(500);
const relayedCall = z.object({ step: name, callId: name, tool: name, input: z.unknown() });

async function pass(run: LiveRun, native: GatedCall): Promise<ToolResult> {
  const harness = HARNESS[run.harness];
  let call: GatedCall;
  try {
    call = { ...native, ...harness.toCall(native) };
  } catch (error) {
    await run.gate.reject(native, messageOf(error));
    return { output: messageOf(error), isError: true };
  }
  const result = await run.gate.pass(call);
  const { details: _, ...shown } = harness.present?.(result) ?? result;
  return shown;
}

/** `POST /api/gate`: the only way that a harness can act. */
export const gateRoute: Route = async ({ live }, request) => {
  const run = live.get(bearerOf(request.headers) ?? "");
  if (!run) throw new Fault("unauthenticated", "This needs the bearer of a live run.");
  const call = parseInput(relayedCall, parseJson(await readBody(request, MAX_CALL_BYTES)));
  const result = pass(run, call).catch((error): ToolResult => {
    // The gate rejects only if it could not decide or record, and then the run must not go on.
    run.fail(`The gate could not handle a call: ${messageOf(error)}`);
    return { output: "The run is ending.", isError: true };
  });

  const answered = new AbortController();
  const quick = await Promise.race([result, sleep(QUICK_MS, undefined, { signal: answered.signal })]);
  answered.abort();
  return quick
    ? Response.json(quick)
    : streamed("application/json", async (write) => write(JSON.stringify(await result)));
};
