import type { DbClient } from "#platform/db/driver.ts";
import type { Prisma } from "#platform/db/generated/client.ts";
import { type Caller, RUNS } from "../caller.ts";
import { messageFrame } from "../frames.ts";
import { addressKey, loadAgentNamer } from "./agents.ts";

/** The bus topic that announces a waiting message for one of this user's agents. */
export const mailTopic = (userId: string): string => `mail:${userId}`;

const MAX_AT_ONCE = 20;

/**
 * Takes the messages waiting in these mailboxes and returns them framed, oldest first. If two conversations race for a
 * message, only one gets it.
 */
export async function takeMessages(
  db: DbClient,
  caller: Caller,
  mailboxes: string[],
  openedRun?: string,
): Promise<string[]> {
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

  // Replace `runs` with the caller's own address, so that the rest of the conversation goes to the same thread.
  const taken = await db.delivery.updateManyAndReturn({
    where: { ...takeable, id: { in: waiting.map(({ id }) => id) } },
    data: { status: "delivered", agent, name, openedRun },
  });
  const messages = waiting.filter(({ id }) => taken.some((entry) => entry.id === id)).map(({ message }) => message);
  const nameOf = await loadAgentNamer(db, userId, messages);
  return messages.map((message) => messageFrame({ ...message, from: nameOf(message) }));
}

/**
 * Marks messages that a thread took as waiting again, and returns how many. Each waits for that thread if its
 * conversation names the thread, and otherwise for any run.
 */
export async function returnMessages(
  tx: DbClient,
  userId: string,
  agent: string,
  which: Prisma.DeliveryWhereInput[],
): Promise<number> {
  const written = { where: { userId, agent }, take: 1 };
  const taken = await tx.delivery.findMany({
    where: { userId, agent, status: "delivered", OR: which },
    include: { message: { include: { conversation: { include: { messages: written } } } } },
  });
  if (taken.length === 0) return 0;
  const groups = await tx.proposal.findMany({ where: { userId, kind: "create", members: { has: agent } } });
  const names = [agent, ...groups.map(({ id }) => id)].map((entry) => addressKey({ userId, agent: entry }));
  for (const { id, message } of taken) {
    const { between, messages } = message.conversation;
    const isNamed = messages.length > 0 || between.split(" ").some((entry) => names.includes(entry));
    const address = isNamed ? agent : RUNS;
    await tx.delivery.update({
      where: { id },
      data: { status: "waiting", openedRun: null, agent: address, name: address },
    });
  }
  return taken.length;
}
