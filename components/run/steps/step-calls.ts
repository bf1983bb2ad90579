import type { RunEvent } from "#core/events.ts";

/** A harness may start its next call just before the previous call's connection closes. */
const SLACK_MS = 250;

interface TimedCall {
  event: RunEvent<"model_call">;
  began: number;
  ended: number;
  /** True if no other model call overlapped with this one. */
  alone: boolean;
}

/**
 * Returns the model calls that may have produced a step, ordered by start time. Excludes calls that failed, were
 * retried or wrote a compaction summary.
 */
export function stepCalls(events: readonly RunEvent[]): TimedCall[] {
  const calls: TimedCall[] = [];
  let last: TimedCall | undefined;
  for (const event of events) {
    if (event.type === "model_call" && event.status < 400) {
      last = { event, began: Date.parse(event.at) - event.ms, ended: Date.parse(event.at), alone: true };
      calls.push(last);
    } else if (last && (event.type === "compaction" || (event.type === "retry" && last.event.partial))) {
      calls.pop();
      last = undefined;
    } else if (event.type === "tool_result") last = undefined;
  }
  calls.sort((a, b) => a.began - b.began);
  let latest: TimedCall | undefined;
  for (const call of calls) {
    if (latest && latest.ended - call.began > SLACK_MS) call.alone = latest.alone = false;
    if (!latest || call.ended > latest.ended) latest = call;
  }
  return calls;
}
