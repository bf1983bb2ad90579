import { fromPrisma } from "pg-boss";
import { LIVE_STATUSES } from "#core/constants.ts";
import { newId } from "#core/ids.ts";
import type { Services } from "#core/services.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import { transaction } from "#platform/db/transaction.ts";

export const RUN_QUEUE = "runs";

/** The bus topic that announces a run waiting for a worker. */
export const QUEUED = "queued";

/** The topic for runs of a CLI command that has no server. They have no job, so no other node takes them. */
export const QUEUED_HERE: string = `queued:${newId("process")}`;

/** The priority of a child, a woken workflow and a resumed run. */
export const IN_PROGRESS_PRIORITY = 1;

/** How long a CLI command with no server keeps its runs after its last heartbeat. */
export const ALONE_FOR_MS = 15_000;

export interface RunJob {
  runId: string;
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

/** Queues a run. With `person`, it waits for that user's turn. Without, it is work in progress, and goes first. */
export async function enqueue(
  { queue, alone }: Services,
  tx: Transaction,
  runId: string,
  person?: string,
): Promise<void> {
  const place = person ? { group: { id: person } } : { priority: IN_PROGRESS_PRIORITY };
  if (alone) await tx.run.update({ where: { id: runId }, data: { aloneUntil: new Date(Date.now() + ALONE_FOR_MS) } });
  else await queue.send(RUN_QUEUE, { runId } satisfies RunJob, { ...place, db: fromPrisma(tx) });
  tx.publish(alone ? QUEUED_HERE : QUEUED, runId);
}

/** Makes a waiting workflow take its next step after a while. */
export async function enqueueAfter({ queue, bus, alone }: Services, runId: string, ms: number): Promise<void> {
  const options = { priority: IN_PROGRESS_PRIORITY, startAfter: Math.ceil(ms / 1000) };
  if (alone) setTimeout(() => bus.publish(QUEUED_HERE, runId), ms).unref();
  else await queue.send(RUN_QUEUE, { runId } satisfies RunJob, options);
}

/** Whether no process can be working on a live run, so that a CLI command with no server may take it. */
export function isAbandoned({ alone, sql }: Services, { aloneUntil }: { aloneUntil: Date | null }): boolean {
  return alone && (sql.kind === "embedded" || (aloneUntil !== null && aloneUntil < new Date()));
}

/** Queues the runs that have no job: those of a lone command that was killed, and those from a backup. */
export async function adoptOrphans(services: Services): Promise<void> {
  const { db } = services;
  const lapsed = { aloneUntil: { lt: new Date() } };
  for (const { id } of await db.run.findMany({ where: lapsed, select: { id: true } })) {
    await transaction(services, async (tx) => {
      const { count } = await tx.run.updateMany({ where: { id, ...lapsed }, data: { aloneUntil: null } });
      if (count > 0) await enqueue(services, tx, id);
    });
  }
}

/** On the embedded database no other node exists, so there is no need to wait for the last boot's heartbeats to run out. */
export async function requeueAll(services: Services): Promise<void> {
  await services.queue.deleteAllJobs(RUN_QUEUE);
  await transaction(services, async (tx) => {
    const where = { status: { in: [...LIVE_STATUSES] }, parkedUntil: null };
    for (const { id, status, requesterId } of await tx.run.findMany({ where, orderBy: { id: "asc" } }))
      await enqueue(services, tx, id, status === "queued" ? requesterId : undefined);
    await tx.run.updateMany({ where: { aloneUntil: { not: null } }, data: { aloneUntil: null } });
  });
}
