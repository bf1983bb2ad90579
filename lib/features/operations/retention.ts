import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { pruneMemory } from "#features/memory/prune.ts";
import { audit } from "#platform/access/audit.ts";

const SWEEP_EVERY_MS = 3_600_000;
/** Batches are small, so that no transaction blocks the embedded database for long. */
const BATCH = 20;

/**
 * Deletes a batch of expired threads. Single runs are never deleted, because a thread's next run needs all its turns.
 */
async function deleteBatch({ db }: Services, days: number, cutoff: Date): Promise<number> {
  return db.$transaction(async (tx) => {
    const threads = await tx.$queryRaw<{ id: string }[]>`
      SELECT id FROM threads WHERE "updatedAt" < ${cutoff}
        AND NOT EXISTS (SELECT FROM runs WHERE "threadId" = threads.id AND coalesce("endedAt", now()) >= ${cutoff})
      LIMIT ${BATCH} FOR UPDATE SKIP LOCKED`;
    const ids = threads.map(({ id }) => id);
    if (ids.length === 0) return 0;
    await tx.$executeRaw`DELETE FROM attachments WHERE id IN (
      SELECT jsonb_array_elements(data->'attachments')->>'id' FROM events JOIN runs ON runs.id = "runId"
      WHERE "threadId" = ANY(${ids}) AND type = 'message')`;
    // These rows list the messages that the model has seen, which must not carry over to a new thread in the same
    // place.
    await tx.slackThread.deleteMany({ where: { threadId: { in: ids } } });
    await tx.thread.deleteMany({ where: { id: { in: ids } } });
    await audit(tx, { name: "retention" }, "threads.delete", { threads: ids, days });
    return ids.length;
  });
}

async function sweep(services: Services, stopping: AbortSignal): Promise<void> {
  const days = services.config.current.retention.threadDays;
  if (!days) return;
  const cutoff = new Date(Date.now() - days * 86_400_000);
  while (!stopping.aborted && (await deleteBatch(services, days, cutoff)) === BATCH);
  // These tables also contain users' text, but deleting a thread does not cascade to them.
  await pruneMemory(services.db, cutoff);
  await services.db.comparison.deleteMany({ where: { createdAt: { lt: cutoff }, trials: { none: {} } } });
  await services.db.$executeRaw`DELETE FROM chat_commands
    WHERE "createdAt" < ${cutoff} AND NOT EXISTS (SELECT FROM threads WHERE id = chat)`;
}

export function startRetention(services: Services): () => Promise<void> {
  const stopping = new AbortController();
  let sweeping = Promise.resolve();
  const queueSweep = (): void => {
    sweeping = sweeping.then(() => sweep(services, stopping.signal)).catch(logError("could not apply retention"));
  };
  const timer = setInterval(queueSweep, SWEEP_EVERY_MS);
  queueSweep();
  return () => {
    clearInterval(timer);
    stopping.abort();
    return sweeping;
  };
}
