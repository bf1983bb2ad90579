import { costOfCall, sumCosts } from "#core/cost.ts";
import type { RunEvent } from "#core/events.ts";
import type { ResultOf } from "#server/runtime.ts";
import type { Span } from "#surfaces/dashboard/run/timeline.ts";

export type Progress = ResultOf<"dashboard.run">["progress"];

const LANES = { workspace: "setup", model_call: "model", tool_result: "tools" } as const;

function withUsage(sum: Progress["usage"], call: RunEvent<"model_call">): Progress["usage"] {
  const { usage } = call;
  return {
    input: sum.input + usage.input,
    output: sum.output + usage.output,
    cacheRead: sum.cacheRead + usage.cacheRead,
    cacheWrite: sum.cacheWrite + usage.cacheWrite,
    modelCalls: sum.modelCalls + 1,
    ...sumCosts([sum, costOfCall(call)]),
  };
}

function spansOf(event: RunEvent, end: number): Span[] {
  if (event.type !== "workspace" && event.type !== "model_call" && event.type !== "tool_result") return [];
  const failed = event.type === "model_call" ? event.status >= 400 : event.type === "tool_result" && event.isError;
  return [{ lane: LANES[event.type], start: end - event.ms, end, ms: event.ms, count: 1, failed, seq: event.seq }];
}

/** Returns the progress updated with one more event, matching what the server would compute. */
export function advanceProgress(progress: Progress, event: RunEvent): Progress {
  if (event.seq <= progress.seq) return progress;
  const { usage, checklist, timeline } = progress;
  const end = Date.parse(event.at) - timeline.zero;
  return {
    seq: event.seq,
    usage: event.type === "model_call" ? withUsage(usage, event) : usage,
    checklist: event.type === "checklist" ? event.items : checklist,
    timeline: { ...timeline, ms: Math.max(timeline.ms, end), spans: [...timeline.spans, ...spansOf(event, end)] },
  };
}
