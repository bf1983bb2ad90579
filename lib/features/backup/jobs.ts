import type { PgBoss, QueueOptions } from "pg-boss";
import { RUN_QUEUE } from "#engine/runs/queue/queue.ts";
import type { Sql } from "#platform/db/driver.ts";

/**
 * A queue's unfinished jobs, such as comments still to be posted. They are restored through pg-boss's API, so that the
 * backup does not depend on its version.
 */
export interface Backlog {
  name: string;
  options: QueueOptions;
  jobs: { id: string; data: object }[];
}

// Run jobs are left out, because they are recreated from the `runs` table.
const UNFINISHED = `
SELECT name, (SELECT jsonb_build_object('retryLimit', retry_limit, 'retryDelay', retry_delay, 'retryBackoff', retry_backoff,
    'expireInSeconds', expire_seconds) FROM pgboss.queue WHERE name = job.name) AS options,
  jsonb_agg(jsonb_build_object('id', id, 'data', data) ORDER BY created_on) AS jobs
FROM pgboss.job WHERE state < 'completed' AND name <> $1 AND NOT starts_with(name, '__pgboss') GROUP BY name`;

export function readBacklogs(tx: Sql): Promise<Backlog[]> {
  return tx.query<Backlog>(UNFINISHED, [RUN_QUEUE]);
}

/** Call this before the import's transaction. If the import fails, the empty queues are harmless. */
export async function createQueues(queue: PgBoss, backlogs: Backlog[]): Promise<void> {
  for (const { name, options } of backlogs) await queue.createQueue(name, options);
}

/** Replaces all existing jobs. A run that had two jobs would be passed back and forth between two nodes. */
export async function replaceJobs(queue: PgBoss, tx: Sql, backlogs: Backlog[]): Promise<void> {
  await tx.query("DELETE FROM pgboss.job");
  const db = { executeSql: async (text: string, values?: unknown[]) => ({ rows: await tx.query(text, values) }) };
  for (const { name, jobs } of backlogs) await queue.insert(name, jobs, { db });
}
