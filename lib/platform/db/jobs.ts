import type { Job, QueueOptions } from "pg-boss";
import type { Services } from "#core/services.ts";

/** The queue of comments to post on forges, under its name from 0.1.0. Its jobs hold text, so deleting reaches into it. */
export const COMMENT_QUEUE = "github-posts";

/**
 * Processes a queue's jobs one at a time, and returns a function that stops the worker. Publish the queue's name on the
 * bus to wake the worker before its next poll.
 */
export async function startQueueWorker<Data extends object>(
  { queue, bus }: Services,
  name: string,
  options: QueueOptions,
  handle: (job: Job<Data>) => Promise<void>,
): Promise<() => Promise<void>> {
  await queue.createQueue(name, options);
  const worker = await queue.work<Data>(name, { pollingIntervalSeconds: 5 }, async (jobs) => {
    for (const job of jobs) await handle(job);
    // Wake the worker again, in case more jobs are waiting.
    bus.publish(name);
  });
  const unsubscribe = bus.subscribe(name, () => queue.notifyWorker(worker));
  return async () => {
    unsubscribe();
    await queue.offWork(name, { wait: false });
  };
}
