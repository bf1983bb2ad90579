// Decides whether a reply that does not mention the bot is meant for it.
import type { Bot } from "../bot.ts";
import type { Message } from "../receive/incoming.ts";

const THANKS = /\b(thanks?( you)?( a lot| so much)?|thx|ty|cheers|great|nice|perfect|awesome|cool)\b/gi;
const EMOJI = /:[\w+'-]+:/g;

/** Such a reply must not steer a run either, or asking a colleague about a plan would send that plan back. */
const isForSomeoneElse = (text: string): boolean => /^\s*<[@!]/.test(text);

/** Whether the text is only thanks or emoji, or is addressed to someone else. Neither should start a paid run. */
export function isAside(text: string): boolean {
  return isForSomeoneElse(text) || !/[\p{L}\p{N}?]/u.test(text.replace(EMOJI, "").replace(THANKS, ""));
}

/**
 * Returns the state of the thread that a reply continues, if it does. A live run hears its requester, and an idle thread
 * anyone who has asked in it. Both hear the people whom the thread is shared with.
 */
export async function findThreadToContinue(
  { services: { db } }: Bot,
  message: Message,
): Promise<"live" | "idle" | undefined> {
  const { channel, threadTs, user: subject, text, files } = message;
  const place = threadTs && (await db.slackThread.findUnique({ where: { channel_ts: { channel, ts: threadTs } } }));
  if (!place || isForSomeoneElse(text)) return undefined;
  const author = { identities: { some: { provider: "slack", subject } } };
  const runs = { threadId: place.threadId, parentId: null };
  const live = await db.run.findFirst({ where: { ...runs, endedAt: null }, select: { id: true } });
  if (!live && files.length === 0 && isAside(text)) return undefined;
  const theirs = [{ requester: author }, { thread: { shares: { some: { user: author } } } }];
  if ((await db.run.count({ where: { ...runs, id: live?.id, OR: theirs } })) === 0) return undefined;
  return live ? "live" : "idle";
}
