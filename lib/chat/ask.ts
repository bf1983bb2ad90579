import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import { type Text, toChat } from "#core/text.ts";
import { followEvents } from "#record/read.ts";
import { eventLine } from "#runs/event-line.ts";
import { requestSchema } from "#runs/request.ts";
import { getVisibleRun, type RunView, runText, toView } from "#runs/view.ts";
import { handleMessage } from "./message.ts";

async function untilEnded(context: Context, run: RunView, after: number): Promise<RunView> {
  const { progress, signal } = context;
  progress?.(`${run.agent} on ${run.harness} harness (${run.harnessScope} scope): ${run.url}`);
  const show = (line: string | undefined): void => void (line && progress?.(line));
  const types = progress
    ? (["tool_call", "tool_refused", "approval_requested", "retry", "compaction", "note"] as const)
    : [];
  await followEvents(context, run.id, (event) => show(eventLine(event)), { after, signal, types: [...types] });
  return toView(context, await getVisibleRun(context, run.id));
}

export const ask = command({
  name: "ask",
  summary: "Ask an agent for something, or follow up in a thread",
  input: requestSchema.extend({ wait: z.boolean().default(false).describe("Answer when the run has ended") }),
  positional: ["text"],
  stdin: "text",
  startsRuns: true,
  async run(context, { wait, ...message }): Promise<RunView | { reply: string }> {
    const handled = await handleMessage(context, message);
    if ("reply" in handled) return { reply: toChat(handled.reply) };
    const run = toView(context, handled.run);
    return wait ? untilEnded(context, run, handled.run.lastSeq) : run;
  },
  text(result): Text {
    if (!("id" in result)) return result.reply;
    return result.endedAt ? (result.error ?? result.reply ?? "The run was stopped.") : runText(result);
  },
  failed: (result) => "id" in result && (result.status === "failed" || result.status === "stopped"),
});
