import { z } from "zod";
import { messageOf } from "#core/errors.ts";
import { callKey } from "#core/events.ts";
import type { Route } from "#core/feature.ts";
import { bearerOf, MIB, parseJson, readBody } from "#core/http.ts";
import { parseInput } from "#core/input.ts";
import type { LiveRun } from "#core/live-run.ts";
import { streamed } from "#core/streamed.ts";
import type { ToolResult } from "#core/tool.ts";
import type { GatedCall } from "#engine/gate/run-gate.ts";
import { forwardToRun } from "#platform/db/nodes.ts";
import { HARNESS } from "./harnesses.ts";
import { subagentTool } from "./subagents.ts";

const MAX_CALL_BYTES = 32 * MIB;
/** A call that takes longer gets a streamed response, whose heartbeats keep the host from timing out. */
const STREAM_AFTER_MS = 5000;

/** Each open call uses a connection from a pool that all of the host's runs share. */
const MAX_OPEN_CALLS = 64;

const name = z.string().min(1).max(500);
const relayedCall = z.object({ step: name, callId: name, tool: name, input: z.unknown(), subagent: name.optional() });

const openCalls = new WeakMap<LiveRun, number>();

declare module "#core/live-run.ts" {
  interface LiveRun {
    /** Resolves once the harness has every message that was sent to it so far. */
    sent(): Promise<unknown>;
    /** Resolves once the messages that this step saw have been passed to the record's writer. */
    heardOf(step: string): Promise<unknown> | undefined;
    /** Ends this attempt because of an error. After an outage the run resumes from its record; otherwise it fails. */
    abandon(error: unknown): void;
  }
}

async function pass(run: LiveRun, { subagent, ...relayed }: z.output<typeof relayedCall>): Promise<ToolResult> {
  const harness = HARNESS[run.harness];
  const open = openCalls.get(run) ?? 0;
  if (!subagent) await run.heardOf(relayed.step);
  let call: GatedCall = { ...relayed, within: subagent ? await run.subagents.parents.at(subagent).promise : undefined };
  try {
    call = { ...call, ...harness.toCall(call) };
    if (open > MAX_OPEN_CALLS)
      throw new Error(`At most ${MAX_OPEN_CALLS} calls may be open at once. Make this one again when they are done.`);
  } catch (error) {
    await run.gate.reject(call, messageOf(error));
    return { output: messageOf(error), isError: true };
  }
  const outcomes = [run.gate.pass(call)];
  // For a subagent, the host only needs to know that it may start.
  if (call.tool === subagentTool.name)
    outcomes.push(run.subagents.allowed.at(callKey(call)).promise.then(() => ({ output: "" })));
  const result = await Promise.race(outcomes);
  // Wait, so that a message that arrived during the call is included in the very next model request.
  await run.sent();
  const { details: _, ...response } = harness.present?.(result) ?? result;
  return response;
}

/** Handles `POST /api/gate`, which is the only way for a harness to run a tool. */
export const gateRoute: Route = async (services, request) => {
  const bearer = bearerOf(request.headers) ?? "";
  const run = services.live.get(bearer);
  if (!run) return forwardToRun(services, request, bearer);
  const call = parseInput(relayedCall, parseJson(await readBody(request, MAX_CALL_BYTES)));
  const count = (change: number): unknown => openCalls.set(run, (openCalls.get(run) ?? 0) + change);
  count(1);
  const result = pass(run, call)
    .catch((error): ToolResult => {
      // The gate rejects only if it could not decide or record the call, and then the attempt must stop.
      run.abandon(error);
      return { output: "The run is ending.", isError: true };
    })
    .finally(() => count(-1));

  const slow = Promise.withResolvers<undefined>();
  const timer = setTimeout(slow.resolve, STREAM_AFTER_MS);
  const quick = await Promise.race([result, slow.promise]);
  clearTimeout(timer);
  // The host is on this machine, so compressing the response would only delay it.
  return quick
    ? Response.json(quick, { headers: { "cache-control": "no-transform" } })
    : streamed("application/json", async (write) => write(JSON.stringify(await result)));
};
