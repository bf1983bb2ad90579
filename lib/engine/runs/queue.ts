import { fromPrisma } from "pg-boss";
import { LIVE_STATUSES } from "#core/constants.ts";
import type { Services } from "#core/services.ts";
import type { Tx } from "#platform/db/driver.ts";

export const RUN_QUEUE = "runs";

/** A run is waiting for a worker. */
export const QUEUED = "queued";

/** The priority of a child, a woken workflow and a resumed run. */
export const UNDER_WAY = 1;

/** How long a lone command keeps its runs after it last showed that it is alive. */
export const ALONE_FOR_MS = 15_000;

export interface RunJob {
  runId: string;
}

declare module "#core/services.ts" {
  interface Services {
    /** Set when alone: works on a run that this process started, with no job for another node to find. */
    workAlone?: (runId: string) => void;
  }
}

export async function createRunQueue({ queue }: Services): Promise<void> {
  // A job lasts as long as its run. Missed heartbeats, not its age, say that its node has died.
  await queue.createQueue(RUN_QUEUE, {
    heartbeatSeconds: 10,
    expireInSeconds: 13 * 24 * 3600,
    retentionSeconds: 365 * 24 * 3600,
    retryLimit: 1_000_000,
    retryDelay: 0,
    deleteAfterSeconds: 3600,
  });
}

/**
 * Call `nudgeWorkers` once the transaction has committed. New work waits for its `person`'s turn.
 * With none, it is work that was under way, and goes first.
 */
export async function enqueue({ queue, alone }: Services, tx: Tx, runId: string, person?: string): Promise<void> {
  const place = person ? { group: { id: person } } : { priority: UNDER_WAY };
  if (alone) await tx.run.update({ where: { id: runId }, data: { aloneUntil: new Date(Date.now() + ALONE_FOR_MS) } });
  else await queue.send(RUN_QUEUE, { runId } satisfies RunJob, { ...place, db: fromPrisma(tx) });
}

/** Has a parked workflow take another look after a while. */
export async function enqueueAfter({ queue, workAlone }: Services, runId: string, ms: number): Promise<void> {
  const options = { priority: UNDER_WAY, startAfter: Math.ceil(ms / 1000) };
  if (workAlone) setTimeout(workAlone, ms, runId).unref();
  else await queue.send(RUN_QUEUE, { runId } satisfies RunJob, options);
}

export function nudgeWorkers({ bus, workAlone }: Services, runId: string): void {
  if (workAlone) workAlone(runId);
  else bus.publish(QUEUED);
}

/** Queues the runs that have no job: those of a lone command that was killed, and those from a backup. */
export async function adoptOrphans(services: Services): Promise<void> {
  const { db } = services;
  const lapsed = { aloneUntil: { lt: new Date() } };
  for (const { id } of await db.run.findMany({ where: lapsed, select: { id: true } })) {
    await db.$transaction(async (tx) => {
      const { count } = await tx.run.updateMany({ where: { id, ...lapsed }, data: { aloneUntil: null } });
      if (count > 0) await enqueue(services, tx, id);
    });
  }
}

/** On the embedded database no other node exists, so there is no need to wait for the last boot's heartbeats to run out. */
export async function requeueAll(services: Services): Promise<void> {
  await services.queue.deleteAllJobs(RUN_QUEUE);
  await services.db.$transaction(async (tx) => {
    const where = { status: { in: [...LIVE_STATUSES] } };
    for (const { id, status, requesterId } of await tx.run.findMany({ where, orderBy: { id: "asc" } }))
      await enqueue(services, tx, id, status === "queued" ? requesterId : undefined);
    await tx.run.updateMany({ where: { aloneUntil: { not: null } }, data: { aloneUntil: null } });
  });
}
