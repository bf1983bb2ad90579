// The queue keeps finished jobs for days, and its tables have no foreign keys to ours.
import type { DbClient } from "#platform/db/driver.ts";
import { COMMENT_QUEUE } from "#platform/db/jobs.ts";

/** Deletes the queue's copies of these runs' replies, whether or not they have been posted. */
export async function deleteQueuedReplies(tx: DbClient, runIds: string[]): Promise<void> {
  await tx.$executeRaw`DELETE FROM pgboss.job
    WHERE name = ${COMMENT_QUEUE} AND split_part(data->>'key', ':', 1) = ANY(${runIds})`;
}

export async function eraseFromQueue(tx: DbClient, userId: string): Promise<void> {
  await tx.$executeRaw`UPDATE pgboss.job SET group_id = NULL WHERE group_id = ${userId}`;
  // A refusal may name the person, and its job does not say whom it was for. Nothing reads a finished one again.
  await tx.$executeRaw`DELETE FROM pgboss.job WHERE name = ${COMMENT_QUEUE} AND state >= 'completed'`;
}
