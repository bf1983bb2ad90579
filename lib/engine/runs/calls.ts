import { type CallRef, callKey, type NewEvent, needsApproval, ofType, type RunEvent } from "#core/events.ts";

/** The calls that have neither a result nor a refusal. */
export function openCalls(events: readonly RunEvent[]): RunEvent<"tool_call">[] {
  const settled = new Set([...ofType(events, "tool_result"), ...ofType(events, "tool_refused")].map(callKey));
  return ofType(events, "tool_call").filter((call) => !settled.has(callKey(call)));
}

/** `ms` is how long the call had run, if that is known. `printed` is the end of what a command had printed by then. */
export function interruptedResult(
  { step, callId, tool }: CallRef & { tool: string },
  ms: number,
  printed = "",
): NewEvent {
  const output = `${printed && `${printed}\n`}This call was interrupted, and is not run again. It may have done some or all of its work: check before you repeat it.`;
  return { type: "tool_result", step, callId, tool, output, isError: true, interrupted: true, ms };
}

/** Returns the event that closes an open call. A held call with no `call_released` event never ran. */
export function closeCall(call: RunEvent<"tool_call">, events: readonly RunEvent[]): NewEvent {
  const released = ofType(events, "call_released").find((event) => callKey(event) === callKey(call));
  if (!needsApproval(call.decision) || released) {
    // After a crash, nothing says when the call ended.
    const stop = ofType(events, "stop_requested").find(({ mode }) => mode === "hard");
    return interruptedResult(call, stop ? Math.max(0, Date.parse(stop.at) - Date.parse((released ?? call).at)) : 0);
  }
  const { step, callId, tool } = call;
  // This is where the thread's next run finds an answer that the model never got.
  const decided = ofType(events, "approval_decided").find((event) => callKey(event) === callKey(call));
  const reason = decided?.answer
    ? `The run ended before you could read the reply of ${decided.by}: ${decided.answer}`
    : "This call never ran: it was still held for approval when the run stopped.";
  return { type: "tool_refused", step, callId, tool, rule: "stopping", reason };
}

/** The status of a call whose answer was never recorded. Proxies use it for a client that has gone away. */
export const LOST_STATUS = 499;

/** Returns events that close the model calls with no recorded response, as after the server was killed. */
export function lostModelCalls(events: readonly RunEvent[]): NewEvent<"model_call">[] {
  const open = new Map<string | undefined, RunEvent<"model_call_started">>();
  for (const event of events) {
    if (event.type === "model_call_started") open.set(event.id, event);
    if (event.type === "model_call") open.delete(event.id);
  }
  return [...open.values()].map(({ id, model, estimate }) => ({
    type: "model_call",
    id,
    model,
    status: LOST_STATUS,
    ms: 0,
    usage: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    costUsd: null,
    partial: true,
    estimate,
  }));
}
