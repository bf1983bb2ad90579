import type { Db } from "#platform/db/driver.ts";
import { deleteIdleConversations } from "./sql.ts";

/** Batches are small so that no transaction blocks the embedded database for long. */
const BATCH = 100;

/** Deletes the agents' conversations that have been idle since the cutoff, and the hand-offs that had expired by then. */
export async function pruneMemory(db: Db, cutoff: Date): Promise<void> {
  await db.handoff.deleteMany({ where: { expiresAt: { lt: cutoff } } });
  const deleteBatch = (): Promise<number> =>
    db.$transaction(async (tx) => {
      const gone = await deleteIdleConversations(tx, cutoff, BATCH);
      // Delete the proposals too, because a contact request quotes the conversation's first message.
      await tx.proposal.deleteMany({ where: { conversationId: { in: gone } } });
      return gone.length;
    });
  while ((await deleteBatch()) === BATCH);
}
