import { setTimeout } from "node:timers/promises";
import { log } from "#core/log.ts";
import { refusalOf } from "./client.ts";

const LONGEST_WAIT_MS = 60_000;

/** Slack's own trouble, or a token that an admin can replace. Any other refusal would only be repeated. */
const PASSING =
  /^(internal_error|fatal_error|service_unavailable|request_timeout|rate_?limited|invalid_auth|token_.*)$/;

export function isFinal(error: unknown): boolean {
  const refusal = refusalOf(error);
  return refusal !== undefined && !PASSING.test(refusal);
}

/** Ends early, and quietly, when the signal aborts. */
export function pause(ms: number, signal: AbortSignal): Promise<void> {
  return setTimeout(Math.max(0, ms), undefined, { signal }).catch(() => {});
}

/** Makes a call, and makes it again after each 429, as late as `Retry-After` says. */
export async function patiently<Result>(signal: AbortSignal, call: () => Promise<Result>): Promise<Result> {
  for (;;) {
    signal.throwIfAborted();
    try {
      return await call();
    } catch (error) {
      const { retryAfter } = error as { retryAfter?: number };
      if (retryAfter === undefined) throw error;
      await pause(retryAfter * 1000, signal);
    }
  }
}

/** Tries until the work succeeds, waiting longer each time. Answers nothing if the signal aborts first. */
export async function persist<Result>(
  what: string,
  signal: AbortSignal,
  work: (failures: number) => Promise<Result>,
): Promise<Result | undefined> {
  for (let failures = 0; !signal.aborted; failures++) {
    try {
      return await work(failures);
    } catch (error) {
      if (!signal.aborted) log.warn({ err: error }, what);
      await pause(Math.min(1000 * 2 ** failures, LONGEST_WAIT_MS), signal);
    }
  }
  return undefined;
}
