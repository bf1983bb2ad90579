import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import { formatCost } from "#core/cost.ts";
import { resultLines } from "#core/delivery.ts";
import { lines, type Text, toChat } from "#core/text.ts";
import { describeViewers } from "#core/viewers.ts";
import { eventLine } from "#engine/runs/event-line.ts";
import { findSuccessorOf } from "#engine/runs/follow-ups.ts";
import { requestSchema } from "#engine/runs/request.ts";
import {
  getVisibleRun,
  keptLines,
  outcomeText,
  type RunRow,
  type RunView,
  runText,
  toView,
} from "#engine/runs/view.ts";
import { followEvents } from "#platform/record/read.ts";
import { handleMessageOnce } from "./once.ts";

/** Waits for the run that handles the message. That is a later run if this one ends before reading the message. */
async function untilAnswered(context: Context, row: RunRow, messageId: string, after = 0): Promise<RunView> {
  const { progress, signal } = context;
  const run = toView(context, row);
  progress?.(`${run.agent} on ${run.harness} harness (${run.harnessScope} scope): ${run.url}`);
  const viewers = describeViewers(run);
  if (viewers) progress?.(viewers);
  const show = (line: string | undefined): void => void (line && progress?.(line));
  const types = progress
    ? (["tool_call", "tool_refused", "approval_requested", "retry", "compaction", "note"] as const)
    : [];
  await followEvents(context, run.id, (event) => show(eventLine(event)), { after, signal, types: [...types] });
  const next = await findSuccessorOf(context.db, row, messageId);
  const newest = await getVisibleRun(context, next ?? run.id);
  return next ? untilAnswered(context, newest, messageId) : toView(context, newest);
}

/** Returns the CLI's closing summary: what was delivered, what it cost, and how to follow up. */
function summaryOf(run: RunView): Text {
  const cost = run.usage.modelCalls > 0 ? [`Cost: ${formatCost(run.usage)}`] : [];
  const result = run.endedAt ? [...resultLines(run), ...cost, ...keptLines(run)] : [];
  return lines(["", ...result, `Follow up with: switchboard ask --thread ${run.thread} "…"`]);
}

export const ask = command({
  name: "ask",
  summary: "Ask an agent for something, or follow up in a thread",
  input: requestSchema.extend({ wait: z.boolean().default(false).describe("Answer when the run has ended") }),
  positional: ["text"],
  stdin: "text",
  startsRuns: true,
  async run(context, { wait, ...message }): Promise<RunView | { reply: string }> {
    const handled = await handleMessageOnce(context, message);
    if ("reply" in handled) return { reply: toChat(handled.reply) };
    const { run, messageId } = handled;
    // A retried request may find that its run has ended. Start one event earlier, to read the `ended` event.
    const after = run.endedAt ? run.lastSeq - 1 : run.lastSeq;
    return wait ? untilAnswered(context, run, messageId, after) : toView(context, run);
  },
  text(result): Text {
    if (!("id" in result)) return result.reply;
    if (result.endedAt) return outcomeText(result) || "The run was stopped.";
    const viewers = describeViewers(result);
    return lines([runText(result), ...(viewers ? [viewers] : [])]);
  },
  footer: (result) => ("id" in result ? summaryOf(result) : undefined),
  failed: (result) => "id" in result && (result.status === "failed" || result.status === "stopped"),
});
