import { z } from "zod";
import { type Context, command, type ProgressKind } from "#core/command.ts";
import { formatCost } from "#core/cost.ts";
import { resultLines } from "#core/delivery.ts";
import { callKey, type RunEvent } from "#core/events.ts";
import { code, headline, lines, type Text } from "#core/text.ts";
import { describeViewers } from "#core/viewers.ts";
import { withWaits } from "#engine/runs/commands/get.ts";
import { eventLine } from "#engine/runs/event-line.ts";
import { runId } from "#engine/runs/request.ts";
import { getVisibleRun, keptLines, outcomeText, type RunView, toView } from "#engine/runs/view.ts";
import { GAP } from "#platform/db/bus.ts";
import { followEvents } from "#platform/record/read.ts";
import { WAITS_CHANGED } from "#platform/record/topics.ts";
import { showWaits } from "./show-waits.ts";

const SHOWN = [
  "tool_call",
  "tool_result",
  "tool_refused",
  "approval_requested",
  "approval_decided",
  "handed_over",
  "retry",
  "compaction",
  "note",
] as const;

function kindOf(event: RunEvent): ProgressKind {
  if (event.type === "tool_call") return "doing";
  if (event.type === "tool_refused") return "failure";
  return event.type === "compaction" || event.type === "handed_over" || (event.type === "note" && !event.warning)
    ? "note"
    : "warning";
}

/** Reports a run's progress after the event `after`, and resolves when the run has ended. In MCP, a question or a plan also ends this. */
export async function showProgress(context: Context, run: RunView, after: number): Promise<void> {
  const { progress, signal } = context;
  progress?.(`${run.agent} on ${run.harness} harness (${run.harnessScope} scope): ${run.url}`);
  const viewers = describeViewers(run);
  if (viewers) progress?.(viewers);
  progress?.("Working", "status", run.id);

  const calls = new Map<string, string>();
  const waits = showWaits(context, run.id);
  function show(event: RunEvent): void {
    if (event.type === "approval_requested" || event.type === "approval_decided") waits.refresh();
    // `showWaits` shows these in full.
    if (event.type === "approval_requested" && (event.kind || (context.prompt && !event.escalated))) return;
    // Otherwise a prompt that a teammate answered would vanish with no explanation.
    if (event.type === "approval_decided" && context.prompt && event.by && event.by !== context.actor.name)
      progress?.(
        event.answer ? `${event.by} answered: ${headline(event.answer, 300)}` : `${event.by} ${event.status} it`,
      );
    const line = eventLine(event);
    if (line) progress?.(line, kindOf(event));
    if (event.type === "tool_call") calls.set(callKey(event), line ?? "");
    if (event.type !== "tool_result") return;
    const exitCode = event.details?.exitCode;
    const why = exitCode ? `exit code ${exitCode}` : headline(event.output, 200);
    if (event.isError || exitCode) progress?.(`failed: ${calls.get(callKey(event)) ?? event.tool} (${why})`, "failure");
    calls.delete(callKey(event));
    progress?.([...calls.values()].at(-1) ?? "Working", "status");
  }
  // A child's question adds no event to its parent's record.
  const subscriptions = progress
    ? [WAITS_CHANGED, GAP].map((topic) => context.bus.subscribe(topic, waits.refresh))
    : [];
  if (progress) waits.refresh();
  const until = AbortSignal.any(signal ? [signal, waits.asked] : [waits.asked]);
  try {
    await followEvents(context, run.id, show, { after, signal: until, types: progress ? [...SHOWN] : [] });
  } catch (error) {
    if (!waits.asked.aborted) throw error;
  } finally {
    for (const unsubscribe of subscriptions) unsubscribe();
    // Nothing may be sent to the caller after the command has returned.
    if (progress) await waits.refresh();
  }
}

/** Returns the CLI's closing summary: what was delivered, what it cost, and how to follow up. */
export function closingSummary(run: RunView, program: string): Text {
  const cost = run.usage.modelCalls > 0 ? [`Cost: ${formatCost(run.usage)}`] : [];
  const result = run.endedAt ? [...resultLines(run), ...cost, ...keptLines(run)] : [];
  return lines(["", ...result, ["Follow up with: ", code(`${program} ask --thread ${run.thread} "…"`)]]);
}

export const hasFailed = ({ status }: RunView): boolean => status === "failed" || status === "stopped";

export const watchRun = command({
  name: "runs.watch",
  summary: "Show a run's progress until it ends, and then its result",
  input: z.strictObject({ id: runId }),
  positional: ["id"],
  async run(context, { id }) {
    await showProgress(context, toView(context, await getVisibleRun(context, id)), 0);
    return withWaits(context, await getVisibleRun(context, id));
  },
  text: (run) => outcomeText(run) || "The run was stopped.",
  markdown: outcomeText,
  footer: closingSummary,
  failed: hasFailed,
});
