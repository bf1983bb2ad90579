import type { Context } from "#core/command.ts";
import { toFault } from "#core/http.ts";
import { newId } from "#core/ids.ts";
import { logged } from "#core/log.ts";
import { reloadActor } from "#platform/access/changes.ts";
import type { Tx } from "#platform/db/driver.ts";
import { commandIn, handleMessage } from "#surfaces/chat/message.ts";
import type { Bot } from "../bot.ts";
import { enterChannel, isDirect } from "../channels.ts";
import { admit } from "../people.ts";
import type { Message } from "../receive/incoming.ts";
import { TO_SHOW } from "../topics.ts";
import { beginOnce, markDone } from "./claim.ts";
import { decodeCommand, decodeProse, mentionsIn, withoutMention } from "./decode.ts";
import { earlierMessages, forwardedWith } from "./earlier.ts";
import { readFiles } from "./files.ts";
import { namesFor } from "./names.ts";

/** The commands whose replies the whole channel may read. Other replies go only to the user who asked. */
const PUBLIC_REPLY_COMMANDS = ["help", "config.set", "config.unset", "config.clear", "config.show"];

/** Thrown to roll back the transaction when the message was already handled or its target run has ended. */
const WITHDRAWN = new Error("The message is not to be submitted.");

const placeOf = ({ channel, threadTs, ts }: Message): { channel: string; ts: string } => ({
  channel,
  ts: threadTs ?? ts,
});

/** Returns the id of the live run in this message's thread, if the message's author requested that run. */
async function findAuthorsLiveRun({ services: { db } }: Bot, message: Message): Promise<string | undefined> {
  const thread = await db.slackThread.findUnique({ where: { channel_ts: placeOf(message) } });
  if (!thread) return undefined;
  const requester = { identities: { some: { provider: "slack", subject: message.user } } };
  const where = { threadId: thread.threadId, parentId: null, endedAt: null, requester };
  return (await db.run.findFirst({ where, select: { id: true } }))?.id;
}

async function runCommand(bot: Bot, context: Context, message: Message, name: string, text: string): Promise<void> {
  await beginOnce(context.db, message.id);
  const thread = await context.db.slackThread.findUnique({ where: { channel_ts: placeOf(message) } });
  const handled = await handleMessage(context, { text, thread: thread?.threadId }).catch((error) =>
    Promise.reject(toFault(error)),
  );
  if (!("reply" in handled)) return;
  // `--channel` may name a channel that the other members of this one cannot see.
  const isPublic = PUBLIC_REPLY_COMMANDS.includes(name) && !/[-—–]channel\b/.test(text);
  if (handled.secret || !(isPublic || isDirect(message.channel))) return bot.sender.whisper(message, handled.reply);
  await bot.sender.say({ ...message, threadTs: placeOf(message).ts }, handled.reply);
}

/** Submits the message as a request. With `onlyInto`, the message either steers that run or is dropped. */
async function request(bot: Bot, context: Context, message: Message, text: string, onlyInto?: string): Promise<void> {
  const { db, bus } = context;
  const place = placeOf(message);
  const where = { channel_ts: place };
  const thread = await db.slackThread.upsert({ where, create: { ...place, threadId: newId("thr") }, update: {} });
  const earlier = onlyInto ? undefined : await earlierMessages(bot, message, new Set(thread.seen));
  const files = await readFiles(bot, [...message.files, ...(earlier?.files ?? [])]);
  const background = [earlier?.context, forwardedWith(message), ...files.context].filter(Boolean).join("\n\n");

  async function alongside(tx: Tx, runId: string): Promise<void> {
    if ((onlyInto && runId !== onlyInto) || !(await markDone(tx, message.id))) throw WITHDRAWN;
    await tx.slackThread.update({ where, data: { seen: { push: [...(earlier?.timestamps ?? []), message.ts] } } });
    const data = { runId, channel: place.channel, threadTs: place.ts, asker: message.user };
    await tx.slackRun.createMany({ data, skipDuplicates: true });
  }
  try {
    await handleMessage(
      context,
      { text, thread: thread.threadId, attachments: files.images },
      { alongside, context: background || undefined },
    );
  } catch (error) {
    if (error === WITHDRAWN) return;
    throw error;
  }
  bus.publish(TO_SHOW);
  const skipped = message.files.flatMap((file) => files.skipped.get(file) ?? []);
  if (skipped.length > 0)
    await bot.sender.whisper(message, skipped.join("\n")).catch(logged("could not name skipped files"));
}

/** Handles a mention, a direct message, or a requester's reply to their live run. Other messages are ignored. */
export async function onMessage(bot: Bot, message: Message): Promise<void> {
  const { services, self } = bot;
  const mentions = mentionsIn(message.text);
  const isAddressed = isDirect(message.channel) || mentions.includes(`@${self.userId}`);
  const onlyInto = isAddressed ? undefined : await findAuthorsLiveRun(bot, message);
  const actor = (isAddressed || onlyInto) && (await admit(bot, message.user));
  if (!actor) return;

  await enterChannel(bot, message.channel, actor, message.user);
  // A user who is not admitted gets repo access through channels, and this channel may only just have been stored.
  const entered = actor.repos.admitted ? actor : await reloadActor(services, actor);
  const context: Context = { ...services, actor: entered, surface: "slack", channelId: message.channel };
  const names = await namesFor(bot, mentions);
  const hasMore = message.files.length + message.attachments.length > 0;
  const line = decodeCommand(message.text, self.userId, names) || (hasMore ? "" : "help");
  const command = commandIn(services, line);
  if (command) return runCommand(bot, context, message, command.name, line);
  const text = decodeProse(withoutMention(message.text, self.userId), names) || "See what is attached.";
  await request(bot, context, message, text, onlyInto);
}
