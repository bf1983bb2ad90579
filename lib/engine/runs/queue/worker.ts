import type { Job } from "pg-boss";
import { toAppError } from "#core/http.ts";
import { log, logError } from "#core/log.ts";
import { serialByKey } from "#core/serial.ts";
import type { Services } from "#core/services.ts";
import { nodeUrl } from "#platform/db/nodes.ts";
import { retryOutage } from "#platform/db/retry.ts";
import { workOnRun } from "../lifecycle.ts";
import { isIdleHere } from "../waiting/open-waits.ts";
import { unparkOverdue } from "../waiting/park.ts";
import { fetchFairly, fetchForParents } from "./fair.ts";
import { type HeldJob, jobsFor, passToOwner } from "./first-claim.ts";
import { Presence } from "./presence.ts";
import { adoptOrphans, createRunQueue, QUEUED, RUN_QUEUE, type RunJob, requeueAll } from "./queue.ts";
import { forgetLastNode } from "./sql.ts";

/** How often to send a heartbeat, and to poll for jobs that were not announced on the bus. */
const TICK_MS = 2000;

interface Held {
  release: AbortController;
  done: Promise<void>;
}

/** Takes runs from the queue, up to this node's limit. Returns a function that stops and releases the live runs. */
export async function startWorker(services: Services): Promise<() => Promise<void>> {
  const { queue, bus, config, health } = services;
  const isShared = services.sql.kind !== "embedded";
  await createRunQueue(services);
  if (!isShared) await requeueAll(services);

  const presence = new Presence(services);
  if (isShared) await presence.beat();

  const held = new Map<HeldJob, Held>();
  const inTurn = serialByKey();
  let isStopping = false;
  /** Fairness costs a query, and matters only while runs may be waiting for room. */
  let hasBacklog = true;

  // pg-boss settles a job only for the worker that fetched it last, so a node that was paused can undo nothing.
  async function perform(job: HeldJob, signal: AbortSignal): Promise<void> {
    const { runId } = job.data;
    const mayOverlap = isShared && job.retryCount === 0;
    let done = false;
    try {
      const isPassed = isShared && (await retryOutage(services, () => passToOwner(services, presence, job, signal)));
      if (isPassed) return void held.delete(job);
      done = await inTurn(runId, () => workOnRun(services, runId, signal, mayOverlap));
    } catch (error) {
      logError("a run was cut short")(error);
    }
    const settle = (): Promise<unknown> => (done ? queue.complete(RUN_QUEUE, job) : queue.fail(RUN_QUEUE, job));
    await retryOutage(services, settle).catch(logError("could not settle a job"));
    held.delete(job);
    if (done || isStopping) bus.publish(QUEUED);
  }

  /** A run that is waiting for a person takes no place. */
  const working = (): HeldJob[] => [...held.keys()].filter(({ data }) => !isIdleHere(data.runId));

  async function fetchJobs(): Promise<Job<RunJob>[]> {
    const room = config.current.limits.maxLiveRuns - working().length;
    hasBacklog ||= room <= 0;
    if (room <= 0) return fetchForParents(services, working(), room);
    const jobs = await (hasBacklog ? fetchFairly(services, room) : queue.fetch<RunJob>(RUN_QUEUE, { batchSize: room }));
    hasBacklog = jobs.length === room;
    return jobs;
  }

  function take(job: HeldJob): void {
    const release = new AbortController();
    held.set(job, { release, done: perform(job, release.signal) });
  }

  async function takeJobs(): Promise<void> {
    for (const job of isStopping ? [] : await fetchJobs()) take(job);
  }

  /** Takes a job that another node fetched, for a run whose files are here. */
  async function takePassedJob(job: HeldJob): Promise<void> {
    // If this node was paused, the job may have gone to another one since.
    const { settled } = await queue.touch(RUN_QUEUE, job);
    if (!settled?.includes(job.id)) return;
    const others = working().filter(({ data }) => data.runId !== job.data.runId);
    if (!isStopping && others.length < config.current.limits.maxLiveRuns) return take(job);
    await forgetLastNode(services.sql, job.data.runId);
    await queue.fail(RUN_QUEUE, job);
    bus.publish(QUEUED);
  }

  async function heartbeat(): Promise<void> {
    if (isShared && !isStopping) await presence.beat();
    const jobs = [...held.keys()];
    const { settled = [] } = jobs.length > 0 ? await queue.touch(RUN_QUEUE, jobs) : {};
    for (const job of jobs) if (!settled?.includes(job.id)) held.get(job)?.release.abort();
    await unparkOverdue(services);
    if (!isShared) return;
    await adoptOrphans(services);
    // This takes jobs away from silent nodes.
    if (presence.isSettled) await queue.supervise();
  }

  const poll = (): Promise<void> =>
    inTurn("queue", async () => {
      try {
        await takeJobs();
        if (!isStopping) health.problem = undefined;
      } catch (error) {
        const { message } = toAppError(error);
        if (message !== health.problem) log.error(message);
        health.problem = message;
      }
    });
  const subscriptions = [
    bus.subscribe(QUEUED, poll),
    bus.subscribe<HeldJob>(jobsFor(nodeUrl(services)), (job) =>
      inTurn("queue", () => takePassedJob(job)).catch(logError("could not take a job from another node")),
    ),
  ];
  const ticker = setInterval(() => heartbeat().catch(logError("could not send a heartbeat")).then(poll), TICK_MS);
  poll();

  return async () => {
    clearInterval(ticker);
    isStopping = true;
    health.problem = "This node is stopping.";
    services.stopping.abort();
    if (isShared) await presence.leave().catch(logError("could not tell the other nodes that this one is stopping"));
    await poll();
    for (const { release } of held.values()) release.abort();
    await Promise.all([...held.values()].map(({ done }) => done));
    for (const unsubscribe of subscriptions) unsubscribe();
  };
}
