import type { Actor } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import type { Transaction } from "#platform/db/transaction.ts";

const MAX_ACTIVE_RUNS = 200;
/** More requests than a deployment has connections cannot be counted at once, so below this no lock is needed. */
const LOCK_FROM = 100;

/**
 * Refuses a new run if the person has too many that are queued or running. Children do not count, and
 * neither do runs that are waiting or whose child is.
 */
export async function requireRoomForRun(tx: Transaction, { id, name }: Actor): Promise<void> {
  const isWorking = { status: { not: "waiting" }, children: { none: { status: "waiting" } } } as const;
  const count = (): Promise<number> =>
    tx.run.count({ where: { requesterId: id, endedAt: null, parentId: null, ...isWorking } });
  if ((await count()) < LOCK_FROM) return;
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext(${`runs of ${id}`}))`;
  if ((await count()) < MAX_ACTIVE_RUNS) return;
  throw new AppError(
    "rate_limited",
    `${name} has ${MAX_ACTIVE_RUNS} runs queued or running, which is the most for one person. Wait for some to end, or stop them.`,
  );
}
