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
