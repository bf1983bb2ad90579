import type { Context } from "#core/command.ts";
import { toAppError } from "#core/http.ts";
import { newId } from "#core/ids.ts";
import { logError } from "#core/log.ts";
import { detectCommand } from "#features/chat/intent.ts";
import { handleMessage } from "#features/chat/message.ts";
import { reloadActor } from "#platform/access/changes.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Bot } from "../bot.ts";
import { ensureChannelMember, isDirectMessage } from "../channels.ts";
import { resolveSlackActor } from "../people.ts";
import type { Message } from "../receive/incoming.ts";
import { SLACK_RUN_ADDED } from "../topics.ts";
import { claimCommand, markDone } from "./claim.ts";
import { decodeCommand, decodeProse, mentionsIn, withoutMention } from "./decode.ts";
import { readFiles } from "./files.ts";
import { resolveMentions } from "./names.ts";
import { earlierMessages, forwardedContext } from "./thread-history.ts";
import { findThreadToContinue } from "./unaddressed.ts";

/** The commands whose replies the whole channel may read. Other replies go only to the user who asked. */
const PUBLIC_REPLY_COMMANDS = ["help", "config.set", "config.unset", "config.clear", "config.show"];

/** Thrown to roll back the transaction when the message was already handled. */
const WITHDRAWN = new Error("The message is not to be submitted.");

const placeOf = ({ channel, threadTs, ts }: Message): { channel: string; ts: string } => ({
  channel,
  ts: threadTs ?? ts,
});

async function runCommand(bot: Bot, context: Context, message: Message, name: string, text: string): Promise<void> {
  await claimCommand(context.db, message.id);
  const thread = await context.db.slackThread.findUnique({ where: { channel_ts: placeOf(message) } });
  const handled = await handleMessage(context, { text, thread: thread?.threadId }).catch((error) =>
    Promise.reject(toAppError(error)),
  );
  if (!("reply" in handled)) return;
  // `--channel` may name a channel that the other members of this one cannot see.
  const isPublic = PUBLIC_REPLY_COMMANDS.includes(name) && !/[-—–]channel\b/.test(text);
  if (handled.secret || !(isPublic || isDirectMessage(message.channel)))
    return bot.sender.sendEphemeral(message, handled.reply);
  await bot.sender.say({ ...message, threadTs: placeOf(message).ts }, handled.reply);
}

/** Submits the message as a request. Unless it is `alone`, the thread's unseen messages go with it. */
async function request(bot: Bot, context: Context, message: Message, text: string, alone: boolean): Promise<void> {
  const { db, bus } = context;
  const place = placeOf(message);
  const where = { channel_ts: place };
  const thread = await db.slackThread.upsert({ where, create: { ...place, threadId: newId("thr") }, update: {} });
  const earlier = alone ? undefined : await earlierMessages(bot, message, new Set(thread.seen));
  const files = await readFiles(bot, [...message.files, ...(earlier?.files ?? [])]);
  const background = [earlier?.context, forwardedContext(message), ...files.context].filter(Boolean).join("\n\n");

  async function inTransaction(tx: DbClient, runId: string, messageId: string): Promise<void> {
    if (!(await markDone(tx, message.id))) throw WITHDRAWN;
    // Correcting a handed-over request's repo moves it to a new thread, which this Slack thread then stands for.
    const { threadId } = await tx.run.findUniqueOrThrow({ where: { id: runId }, select: { threadId: true } });
    await tx.slackThread.update({
      where,
      data: { threadId, seen: { push: [...(earlier?.timestamps ?? []), message.ts] } },
    });
    const data = { runId, channel: place.channel, threadTs: place.ts, asker: message.user };
    await tx.slackRun.createMany({ data, skipDuplicates: true });
    // A run's messages are posted in its Slack thread, but this one is there already.
    await tx.slackPost.create({ data: { runId, key: messageId, ts: message.ts } });
  }
  try {
    await handleMessage(
      context,
      { text, thread: thread.threadId, attachments: files.images },
      { inTransaction, context: background || undefined },
    );
  } catch (error) {
    if (error === WITHDRAWN) return;
    throw error;
  }
  bus.publish(SLACK_RUN_ADDED);
  const skipped = message.files.flatMap((file) => files.skipped.get(file) ?? []);
  if (skipped.length > 0)
    await bot.sender.sendEphemeral(message, skipped.join("\n")).catch(logError("could not name skipped files"));
}

/** Handles a mention, a direct message, or a reply that continues its author's thread. Other messages are ignored. */
export async function onMessage(bot: Bot, message: Message): Promise<void> {
  const { services, self } = bot;
  const mentions = mentionsIn(message.text);
  const isAddressed = isDirectMessage(message.channel) || mentions.includes(`@${self.userId}`);
  const continued = isAddressed ? undefined : await findThreadToContinue(bot, message);
  const actor = (isAddressed || continued) && (await resolveSlackActor(bot, message.user));
  if (!actor) return;

  await ensureChannelMember(bot, message.channel, actor, message.user);
  // A user who is not admitted gets repo access through channels, and this channel may only just have been stored.
  const entered = actor.repos.admitted ? actor : await reloadActor(services, actor);
  const context: Context = { ...services, actor: entered, surface: "slack", channelId: message.channel };
  const names = await resolveMentions(bot, mentions);
  const hasMore = message.files.length + message.attachments.length > 0;
  const line = decodeCommand(message.text, self.userId, names) || (hasMore ? "" : "help");
  const command = detectCommand(services, line);
  if (command) return runCommand(bot, context, message, command.name, line);
  const text = decodeProse(withoutMention(message.text, self.userId), names) || "See what is attached.";
  await request(bot, context, message, text, continued === "live");
}
