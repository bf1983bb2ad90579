import { type Command, type Context, execute, formatResult } from "#core/command.ts";
import type { Text } from "#core/text.ts";
import { withLeadingWords } from "#engine/runs/leading-words.ts";
import type { RunOptions, RunRequest } from "#engine/runs/request.ts";
import { type Submitted, submit } from "#engine/runs/submit.ts";
import { loadThread } from "#engine/runs/thread.ts";
import { expandCommand } from "#features/plugins/expand.ts";
import { pluginsFor } from "#features/plugins/registry.ts";
import { visibleRuns } from "#platform/access/visibility.ts";
import { showConfig } from "#platform/config/commands/show.ts";
import { presetOf } from "#platform/db/run-row.ts";
import { asksForHelp } from "./arguments.ts";
import { usage } from "./help.ts";
import {
  detectCommand,
  explicitRequest,
  parseChatCommand,
  refuseUnknownCommand,
  refuseUnofferedCommand,
} from "./intent.ts";
import { withNextRun } from "./next-run.ts";
import { splitWords } from "./split-words.ts";

export type Handled =
  | Submitted
  | {
      reply: Text;
      /** Whether only the user who asked may see the reply. */
      secret: boolean;
    };

/** Expands a plugin command in a message to a live run. A new run expands it itself, once its agent is known. */
async function withCommand(
  context: Context,
  { text, thread }: RunRequest,
  options?: RunOptions,
): Promise<RunOptions | undefined> {
  if (!thread || !text.startsWith("/")) return options;
  const live = await context.db.run.findFirst({
    where: { threadId: thread, parentId: null, endedAt: null, ...visibleRuns(context.actor) },
  });
  const expanded =
    live && expandCommand(await pluginsFor(context, live.agent, presetOf(live).base), text, live.branch !== null);
  return expanded ? { ...options, context: [options?.context, expanded].filter(Boolean).join("\n\n") } : options;
}

async function runCommand(context: Context, definition: Command, message: RunRequest): Promise<Handled> {
  if (asksForHelp(splitWords(message.text))) return { reply: usage(definition), secret: false };
  const input = parseChatCommand(definition, message.text);
  // In a thread, "this channel" means the thread's channel, wherever the command was typed.
  const isAboutThread = message.thread && definition.name.startsWith("config.") && !input.channel;
  const thread = isAboutThread ? await loadThread(context, message, {}) : undefined;
  const channelId = thread?.channel?.id ?? message.channel ?? context.channelId;
  const reply = formatResult(definition, await execute({ ...context, channelId }, definition, input));
  const showsThread = thread?.newestRunId && definition.name === showConfig.name;
  return { reply: showsThread ? await withNextRun(context, thread, reply) : reply, secret: definition.secret ?? false };
}

/** Runs a chat message as a command, or submits it as a request. All chat surfaces use this. */
export async function handleMessage(context: Context, message: RunRequest, options?: RunOptions): Promise<Handled> {
  const definition = detectCommand(context, message.text);
  if (definition) return runCommand(context, definition, message);
  const explicit = explicitRequest(message.text);
  const request = await withLeadingWords(context, { ...message, text: explicit ?? message.text });
  if (explicit === undefined) await refuseUnknownCommand(context, request.text);
  return submit(context, request, {
    ...(await withCommand(context, request, options)),
    async inTransaction(tx, id, messageId) {
      if (explicit === undefined) await refuseUnofferedCommand(context, tx, id, request.text);
      await options?.inTransaction?.(tx, id, messageId);
    },
  });
}
