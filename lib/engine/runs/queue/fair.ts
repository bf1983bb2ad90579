import type { Job } from "pg-boss";
import type { Services } from "#core/services.ts";
import { IN_PROGRESS_PRIORITY, RUN_QUEUE, type RunJob } from "./queue.ts";
import { listWaitingPeople } from "./sql.ts";

/** Fetches up to `room` jobs. Each goes to the user with the fewest live runs, or in a tie the longest wait. */
export async function fetchFairly({ sql, queue }: Services, room: number): Promise<Job<RunJob>[]> {
  const people = await listWaitingPeople(sql);
  const jobs: Job<RunJob>[] = [];
  while (people.length > 1 && jobs.length < room) {
    const [next, ...others] = people.sort((a, b) => a.live - b.live || a.lastStart - b.lastStart);
    const [job] = await queue.fetch<RunJob>(RUN_QUEUE, { ignoreGroups: others.map(({ person }) => person) });
    if (!job || !next) people.shift();
    else {
      jobs.push(job);
      if (job.groupId === next.person) Object.assign(next, { live: next.live + 1, lastStart: Date.now() });
    }
  }
  const batchSize = room - jobs.length;
  return batchSize > 0 ? [...jobs, ...(await queue.fetch<RunJob>(RUN_QUEUE, { batchSize }))] : jobs;
}

/**
 * Fetches jobs for a full node. Each run with live children frees one slot for work that is already under way, because
 * the run may be waiting for exactly that work.
 */
export async function fetchForParents(
  { db, queue }: Services,
  held: Pick<Job<RunJob>, "data">[],
  room: number,
): Promise<Job<RunJob>[]> {
  const id = { in: held.map(({ data }) => data.runId) };
  const batchSize = room + (await db.run.count({ where: { id, children: { some: { endedAt: null } } } }));
  return batchSize > 0 ? queue.fetch<RunJob>(RUN_QUEUE, { batchSize, minPriority: IN_PROGRESS_PRIORITY }) : [];
}
