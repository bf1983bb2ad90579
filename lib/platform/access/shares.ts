import type { DbClient } from "#platform/db/driver.ts";
import type { Prisma } from "#platform/db/generated/client.ts";
import { DIRECT_MESSAGE } from "./channels.ts";

/**
 * Returns a filter for the threads that can be shared with a user. A private channel's threads stay with its members,
 * but a direct message has only one, who may pass its threads on.
 */
export function openToShares(userId: string): Prisma.ThreadWhereInput {
  const channels = [{ private: false }, { members: { some: { userId } } }, DIRECT_MESSAGE];
  return { OR: [{ channelId: null }, { channel: { OR: channels } }] };
}

export async function listSharedThreads(db: DbClient, userId: string): Promise<string[]> {
  const where = { userId, thread: openToShares(userId) };
  return (await db.threadShare.findMany({ where, select: { threadId: true } })).map(({ threadId }) => threadId);
}
