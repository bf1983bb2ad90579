import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { deleteThreads } from "#features/deletion/delete-threads.ts";
import { pruneMemory } from "#features/memory/prune.ts";
import { audit } from "#platform/access/audit.ts";
import { deleteOldChatCommands, lockIdleThreads } from "./sql.ts";

const SWEEP_EVERY_MS = 3_600_000;
/** Batches are small, so that no transaction blocks the embedded database for long. */
const BATCH = 20;

/**
 * Deletes a batch of expired threads. Single runs are never deleted, because a thread's next run needs all its turns.
 */
async function deleteBatch({ db }: Services, days: number, cutoff: Date): Promise<number> {
  return db.$transaction(async (tx) => {
    const ids = await lockIdleThreads(tx, cutoff, BATCH);
    if (ids.length === 0) return 0;
    await deleteThreads(tx, ids);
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
  await deleteOldChatCommands(services.db, cutoff);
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
