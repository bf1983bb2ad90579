import { setTimeout as sleep } from "node:timers/promises";
import { isDatabaseLost } from "#core/outage.ts";
import type { Database } from "./open.ts";

/** This is shorter than a harness's timeout for a model call. */
const MAX_WAIT_MS = 2 * 60_000;
const RETRY_MS = 250;

/**
 * Retries `work` while the database is unreachable, for up to two minutes or until the node stops. The work must be
 * idempotent, because a failed attempt may have committed.
 */
export async function retryOutage<Result>(
  { stopping }: Pick<Database, "stopping">,
  work: (isRetry: boolean) => Promise<Result>,
): Promise<Result> {
  const deadline = performance.now() + MAX_WAIT_MS;
  for (let isRetry = false; ; isRetry = true) {
    try {
      return await work(isRetry);
    } catch (error) {
      if (!isDatabaseLost(error) || stopping.signal.aborted || performance.now() > deadline) throw error;
      await sleep(RETRY_MS);
    }
  }
}
