import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { lines, type Text, toChat } from "#core/text.ts";
import { describeViewers } from "#core/viewers.ts";
import { type RunWithWaits, runWithWaitsText, withWaits } from "#engine/runs/commands/get.ts";
import { findSuccessorOf } from "#engine/runs/follow-ups.ts";
import { requestSchema } from "#engine/runs/request.ts";
import { getVisibleRun, outcomeText, type RunRow, toView } from "#engine/runs/view.ts";
import { visibleRuns } from "#platform/access/visibility.ts";
import { handleMessageOnce } from "./once.ts";
import { closingSummary, hasFailed, showProgress } from "./watch.ts";

/** Waits for the run that handles the message. That is a later run if this one ends before reading the message. */
async function untilAnswered(context: Context, row: RunRow, messageId: string, after = 0): Promise<RunWithWaits> {
  await showProgress(context, toView(context, row), after);
  const next = await findSuccessorOf(context.db, row, messageId);
  const newest = await getVisibleRun(context, next ?? row.id);
  return next ? untilAnswered(context, newest, messageId) : withWaits(context, newest);
}

/** Returns the thread in which the person last asked for something themselves. */
async function lastThread({ db, actor }: Context): Promise<string> {
  const run = await db.run.findFirst({
    where: {
      requesterId: actor.id,
      parentId: null,
      surface: { in: ["cli", "web", "http", "mcp", "acp"] },
      ...visibleRuns(actor),
    },
    orderBy: { id: "desc" },
    select: { threadId: true },
  });
  if (!run) throw new AppError("not_found", "You have no thread to continue yet.");
  return run.threadId;
}

export const ask = command({
  name: "ask",
  summary: "Ask an agent for something, or follow up in a thread",
  input: requestSchema.extend({
    continue: z.boolean().default(false).describe("Follow up in your last thread"),
    wait: z
      .boolean()
      .default(false)
      .describe("Answer when the run has ended. In MCP, also when it has a question or a plan"),
  }),
  positional: ["text"],
  stdin: "text",
  startsRuns: true,
  async run(context, { wait, continue: continues, ...message }): Promise<RunWithWaits | { reply: string }> {
    if (continues && message.thread) throw new AppError("invalid", "Give --continue or --thread, not both.");
    if (continues) message.thread = await lastThread(context);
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
    return lines([runWithWaitsText(result), ...(viewers ? [viewers] : [])]);
  },
  markdown: (result) => ("id" in result && result.endedAt ? outcomeText(result) : undefined),
  footer: (result, program) => ("id" in result ? closingSummary(result, program) : undefined),
  failed: (result) => "id" in result && hasFailed(result),
});
