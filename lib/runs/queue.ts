import { fromPrisma } from "pg-boss";
import type { Services } from "#core/services.ts";
import type { Tx } from "#db/driver.ts";

export const RUN_QUEUE = "runs";

/** A run is waiting for a worker. */
export const QUEUED = "queued";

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
    retryLimit: 1000,
    retryDelay: 0,
    deleteAfterSeconds: 3600,
  });
}

/** Call `nudgeWorkers` once the transaction has committed. */
export async function enqueue({ queue, alone }: Services, tx: Tx, runId: string): Promise<void> {
  if (!alone) await queue.send(RUN_QUEUE, { runId } satisfies RunJob, { db: fromPrisma(tx) });
}

export function nudgeWorkers({ bus, workAlone }: Services, runId: string): void {
  if (workAlone) workAlone(runId);
  else bus.publish(QUEUED);
}
