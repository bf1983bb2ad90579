import { logged } from "#core/log.ts";
import { serialByKey } from "#core/serial.ts";
import type { Services } from "#core/services.ts";
import { work } from "./lifecycle.ts";
import { createRunQueue, QUEUED, RUN_QUEUE, type RunJob } from "./queue.ts";

/** How often to look for jobs that no nudge announced, and to show that this node is alive. */
const TICK_MS = 2000;

/** On the embedded database no other node exists, so there is no need to wait for the last boot's heartbeats to run out. */
async function requeueAll({ db, queue }: Services): Promise<void> {
  await queue.deleteAllJobs(RUN_QUEUE);
  const unfinished = await db.run.findMany({
    where: { status: { in: ["queued", "running", "waiting"] } },
    orderBy: { id: "asc" },
    select: { id: true },
  });
  for (const { id } of unfinished) await queue.send(RUN_QUEUE, { runId: id } satisfies RunJob);
}

/** Takes runs from the queue, up to this node's limit. Answers how to stop, which hands the live ones back. */
export async function startWorker(services: Services): Promise<() => Promise<void>> {
  const { queue, bus, config } = services;
  await createRunQueue(services);
  if (services.sql.kind === "embedded") await requeueAll(services);

  const leaving = new AbortController();
  const jobs = new Map<string, Promise<unknown>>();
  const inTurn = serialByKey();

  async function perform(jobId: string, runId: string): Promise<void> {
    const done = await inTurn(runId, () => work(services, runId, leaving.signal)).catch(logged("a run was cut short"));
    await (done ? queue.complete(RUN_QUEUE, jobId) : queue.fail(RUN_QUEUE, jobId)).catch(
      logged("could not settle a job"),
    );
    jobs.delete(jobId);
    if (done || leaving.signal.aborted) bus.publish(QUEUED);
  }

  async function takeJobs(): Promise<void> {
    const room = config.current.limits.maxLiveRuns - jobs.size;
    if (room <= 0 || leaving.signal.aborted) return;
    for (const { id, data } of await queue.fetch<RunJob>(RUN_QUEUE, { batchSize: room }))
      jobs.set(id, perform(id, data.runId));
  }

  const look = (): Promise<void> => inTurn("queue", takeJobs).catch(logged("could not read the queue"));
  const unsubscribe = bus.subscribe(QUEUED, look);
  const ticker = setInterval(() => {
    if (jobs.size > 0) queue.touch(RUN_QUEUE, [...jobs.keys()]).catch(logged("could not send a heartbeat"));
    look();
  }, TICK_MS);
  look();

  return async () => {
    unsubscribe();
    clearInterval(ticker);
    leaving.abort();
    await look();
    await Promise.all(jobs.values());
  };
}

/** For a command with no server: works on its own runs only, and stops once they are done. */
export function startLoneWorker(services: Services): () => Promise<void> {
  const working = new Set<Promise<unknown>>();
  const inTurn = serialByKey();
  services.workAlone = (runId) => {
    const done = inTurn(runId, () => work(services, runId, new AbortController().signal)).catch(
      logged("a run was cut short"),
    );
    working.add(done);
    done.then(() => working.delete(done));
  };
  return async () => {
    while (working.size > 0) await Promise.all(working);
  };
}
