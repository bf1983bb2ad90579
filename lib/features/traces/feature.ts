import { fromPrisma } from "pg-boss";
import { feature } from "#core/feature.ts";
import { log } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import type { Run } from "#platform/db/generated/client.ts";
import { startQueueWorker } from "#platform/db/jobs.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import { isTracing, readCollector } from "./collector.ts";
import { setTraces, showTraces } from "./settings.ts";

const QUEUE = "traces";
/** Retry for about an hour, which outlasts a collector's restart. */
const QUEUE_OPTIONS = { retryLimit: 10, retryDelay: 2, retryBackoff: true, expireInSeconds: 300 };

/** This is module state, because a run hook has no other way to learn it. A process runs one server. */
let hasQueue = false;

/** Queues the run's trace. It is built from the record later, so a slow collector cannot delay a run. */
export async function enqueueTrace({ config, queue }: Services, tx: Transaction, run: Run): Promise<void> {
  if (!hasQueue || !isTracing(config.current.variables)) return;
  await queue.send(QUEUE, { runId: run.id }, { db: fromPrisma(tx) });
  tx.publish(QUEUE);
}

async function sendTrace(services: Services, runId: string): Promise<void> {
  const collector = readCollector(services.config.current.variables);
  if (!collector) return;
  try {
    await (await import("./export.ts")).exportRun(services, collector, runId);
  } catch (error) {
    log.warn({ err: error, run: runId }, "could not export a trace");
    throw error;
  }
}

let starting: Promise<void> | undefined;
let stopWorker: (() => Promise<void> | void) | undefined;

async function startExporting(services: Services): Promise<void> {
  await services.queue.createQueue(QUEUE, QUEUE_OPTIONS);
  hasQueue = true;
  // A command with no server exits when its run ends, so it leaves the trace for the next server.
  if (services.alone) return;
  stopWorker = await startQueueWorker<{ runId: string }>(services, QUEUE, QUEUE_OPTIONS, ({ data }) =>
    sendTrace(services, data.runId),
  );
}

/** There is no queue and no worker until a collector is set, so tracing costs nothing while it is off. */
async function startIfTracing(services: Services): Promise<void> {
  if (!readCollector(services.config.current.variables)) return;
  starting ??= startExporting(services).catch((error) => {
    starting = undefined;
    throw error;
  });
  await starting;
}

export const traces = feature({
  commands: [showTraces, setTraces],
  async start(services) {
    await startIfTracing(services);
    return () => stopWorker?.();
  },
  checkConfig: async ({ config }) => readCollector(config.current.variables),
  configChanged: startIfTracing,
});
