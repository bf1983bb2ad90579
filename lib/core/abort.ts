import { setTimeout as sleep } from "node:timers/promises";

/** Waits for work without cancelling it, and rejects as soon as the signal aborts. */
export function unlessAborted<Result>(work: Promise<Result>, signal?: AbortSignal): Promise<Result> {
  const { promise, resolve, reject } = Promise.withResolvers<Result>();
  const giveUp = (): void => reject(signal?.reason);
  if (signal?.aborted) giveUp();
  signal?.addEventListener("abort", giveUp);
  work.then(resolve, reject);
  return promise.finally(() => signal?.removeEventListener("abort", giveUp));
}

/** Sleeps for `ms`. If the signal aborts, it resolves early instead of rejecting. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(Math.max(0, ms), undefined, { signal }).catch(() => {});
}
