import type { Origin } from "#core/origin.ts";
import type { Services } from "#core/services.ts";
import type { DbClient } from "#platform/db/driver.ts";

/** Returns the outside place where a thread began, if it began in one. */
export async function originOf(db: DbClient, threadId: string): Promise<Origin | undefined> {
  const thread = await db.thread.findUnique({ where: { id: threadId }, select: { origin: true } });
  return (thread?.origin as Origin | null | undefined) ?? undefined;
}

/** Whether a thread is given text that anyone may have written: an issue, a pull request or a trigger's payload. */
export async function readsStrangers({ db, forges }: Services, threadId: string): Promise<boolean> {
  const [origin, isOnForge] = await Promise.all([originOf(db, threadId), forges.isInThread(threadId)]);
  return origin !== undefined || isOnForge;
}

/** Returns the pull request that a thread began on, if it did. */
export async function pullOfOrigin(db: DbClient, threadId: string): Promise<number | undefined> {
  const origin = await originOf(db, threadId);
  return origin?.kind === "forge" && origin.type === "pull" ? origin.number : undefined;
}
