import type { Origin } from "#core/origin.ts";
import type { DbClient } from "#platform/db/driver.ts";

/** Returns the outside place where a thread began, if it began in one. */
export async function originOf(db: DbClient, threadId: string): Promise<Origin | undefined> {
  const thread = await db.thread.findUnique({ where: { id: threadId }, select: { origin: true } });
  return (thread?.origin as Origin | null | undefined) ?? undefined;
}

/** Returns the pull request that a thread began on, if it did. */
export async function pullOfOrigin(db: DbClient, threadId: string): Promise<number | undefined> {
  const origin = await originOf(db, threadId);
  return origin?.type === "pull" ? origin.number : undefined;
}
