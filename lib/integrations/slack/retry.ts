import type { WebClientOptions } from "@slack/web-api";
import { pause } from "#core/abort.ts";
import { log } from "#core/log.ts";
import { slackErrorCode, TIMEOUT_MS } from "./client.ts";

const LONGEST_WAIT_MS = 60_000;

/** Errors worth retrying: a Slack outage, a rate limit, a migration, or a token that an admin can replace. */
const RETRYABLE_ERRORS = [
  ...["internal_error", "fatal_error", "update_failed", "service_unavailable", "request_timeout"],
  ...["ratelimited", "rate_limited", "org_login_required", "team_added_to_org", "external_channel_migrating"],
  ...["invalid_auth", "token_expired", "token_revoked"],
];

export function isPermanentError(error: unknown): boolean {
  const refusal = slackErrorCode(error);
  return refusal !== undefined && !RETRYABLE_ERRORS.includes(refusal);
}

/**
 * Returns client options that wait and retry after a 429. Slack limits each method separately, so only calls to that
 * method wait.
 */
export function rateLimitOptions(signal: AbortSignal): WebClientOptions {
  const blockedUntil = new Map<string, number>();
  const waitFor = (method: string): number => (blockedUntil.get(method) ?? 0) - performance.now();
  return {
    // A call that is only waiting must not time out or take a place in the SDK's queue.
    timeout: 0,
    maxRequestConcurrency: Number.POSITIVE_INFINITY,
    async fetch(url, init) {
      const method = String(url);
      for (;;) {
        while (waitFor(method) > 0 && !signal.aborted) await pause(waitFor(method), signal);
        signal.throwIfAborted();
        const response = await fetch(url, { ...init, signal: AbortSignal.timeout(TIMEOUT_MS) } as RequestInit);
        if (response.status !== 429) return response;
        await response.body?.cancel();
        blockedUntil.set(method, performance.now() + (Number(response.headers.get("retry-after")) || 1) * 1000);
      }
    },
  };
}

/**
 * Retries `work` with exponential backoff until it succeeds. Returns undefined if the signal aborts first, and throws
 * an error for which `isFinal` returns true.
 */
export async function retryForever<Result>(
  what: string,
  signal: AbortSignal,
  work: (failures: number) => Promise<Result>,
  isFinal?: (error: unknown, attempts: number) => boolean,
): Promise<Result | undefined> {
  for (let failures = 0; !signal.aborted; failures++) {
    try {
      return await work(failures);
    } catch (error) {
      if (isFinal?.(error, failures + 1)) throw error;
      if (!signal.aborted) log.warn({ err: error }, what);
      await pause(Math.min(1000 * 2 ** failures, LONGEST_WAIT_MS), signal);
    }
  }
  return undefined;
}

/** Runs `work` now and an hour after each success, until the signal aborts. */
export async function repeatHourly(what: string, signal: AbortSignal, work: () => Promise<unknown>): Promise<void> {
  while (!signal.aborted) {
    await retryForever(what, signal, work);
    await pause(3_600_000, signal);
  }
}
