import type { Tx } from "#db/driver.ts";
import { type Caller, RUNS } from "../caller.ts";
import { messageFrame } from "../frames.ts";
import { namer } from "./agents.ts";

/** A message waits for one of this person's agents. */
export const mailTopic = (userId: string): string => `mail:${userId}`;

const MAX_AT_ONCE = 20;

/** Takes the messages that wait at these addresses, oldest first, each in its envelope. Of two conversations that race for one, one gets it. */
export async function takeMessages(db: Tx, caller: Caller, mailboxes: string[], openedRun?: string): Promise<string[]> {
  const { userId, agent, name } = caller;
  if (!caller.settings.messaging || caller.categories.length === 0 || mailboxes.length === 0) return [];
  const takeable = { userId, OR: [{ status: "waiting" as const }, ...(openedRun ? [{ openedRun }] : [])] };
  const waiting = await db.delivery.findMany({
    where: { ...takeable, agent: { in: mailboxes }, NOT: { agent: RUNS, message: { userId, agent } } },
    include: { message: true },
    orderBy: { id: "asc" },
    take: MAX_AT_ONCE,
  });
  if (waiting.length === 0) return [];

  // The taker's own address replaces `runs`, so the rest of the conversation comes to the same thread.
  const taken = await db.delivery.updateManyAndReturn({
    where: { ...takeable, id: { in: waiting.map(({ id }) => id) } },
    data: { status: "delivered", agent, name, openedRun },
  });
  const messages = waiting.filter(({ id }) => taken.some((one) => one.id === id)).map(({ message }) => message);
  const nameOf = await namer(db, userId, messages);
  return messages.map((message) => messageFrame({ ...message, from: nameOf(message) }));
}
