import type { Job, QueueOptions } from "pg-boss";
import type { Services } from "#core/services.ts";

/** Works through a queue's jobs, one at a time. Publishing the queue's name on the bus saves the wait for the next look. */
export async function workOn<Data extends object>(
  { queue, bus }: Services,
  name: string,
  options: QueueOptions,
  handle: (job: Job<Data>) => Promise<void>,
): Promise<() => Promise<void>> {
  await queue.createQueue(name, options);
  const worker = await queue.work<Data>(name, { pollingIntervalSeconds: 5 }, async (jobs) => {
    for (const job of jobs) await handle(job);
    // There may be more behind it.
    bus.publish(name);
  });
  const unsubscribe = bus.subscribe(name, () => queue.notifyWorker(worker));
  return async () => {
    unsubscribe();
    await queue.offWork(name, { wait: false });
  };
}
