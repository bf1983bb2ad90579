import { type CallRef, callKey, type NewEvent, ofType, type RunEvent } from "#core/events.ts";

/** The calls that have neither a result nor a refusal. */
export function openCalls(events: readonly RunEvent[]): RunEvent<"tool_call">[] {
  const settled = new Set([...ofType(events, "tool_result"), ...ofType(events, "tool_refused")].map(callKey));
  return ofType(events, "tool_call").filter((call) => !settled.has(callKey(call)));
}

export function interrupted({ step, callId, tool }: CallRef & { tool: string }): NewEvent {
  const output =
    "This call was interrupted, and is not run again. It may have done some or all of its work: check before you repeat it.";
  return { type: "tool_result", step, callId, tool, output, isError: true, interrupted: true, ms: 0 };
}

/** Ends a call that was left open. A held call is released in the record before it runs, so one that was not never ran. */
export function closeCall(call: RunEvent<"tool_call">, events: readonly RunEvent[]): NewEvent {
  const wasReleased = ofType(events, "call_released").some((released) => callKey(released) === callKey(call));
  if (call.decision !== "ask" || wasReleased) return interrupted(call);
  const { step, callId, tool } = call;
  const reason = "This call never ran: it was still held for approval when the run stopped.";
  return { type: "tool_refused", step, callId, tool, rule: "stopping", reason };
}
