// How often pull requests are read, so that a thousand of them fit in a forge's rate limit.
import type { PullRequest } from "#platform/db/generated/client.ts";

/** One poll reads about this many quiet pull requests. If more are open, each waits for its turn. */
const QUIET_PER_POLL = 25;
const QUIET_AFTER_MS = 3_600_000;
/** Between two batches, the forge is asked what has changed, and a webhook can put a pull request first. */
const BATCH = 20;
const NEWEST_IN_BATCH = 5;

/** How often a forge is polled, and how many open pull requests share those polls. */
export interface Pace {
  intervalMs: number;
  open: number;
}

/**
 * Returns when a pull request on which nothing is happening is next due, or nothing if the next poll should read it. A
 * comment, push or merge makes it due at once, so only a repeated check or a new conflict can be noticed late.
 */
export function quietUntil(
  { number, checks, headAt }: Pick<PullRequest, "number" | "checks" | "headAt">,
  changedAt: Date,
  { intervalMs, open }: Pace,
  now: number = Date.now(),
): Date | undefined {
  const polls = Math.ceil(open / QUIET_PER_POLL);
  if (polls <= 1 || checks === "running" || now - Math.max(+changedAt, +headAt) < QUIET_AFTER_MS) return undefined;
  // Each has its own place in the cycle, so that those that were read together do not all come due together.
  const cycleMs = polls * intervalMs;
  return new Date(now + cycleMs - ((now + number * intervalMs) % cycleMs));
}

/**
 * Picks the next few of the rows that are due, which are given oldest first. Those that came due last are likely to
 * have just changed, so they do not wait for a backlog.
 */
export function nextBatch<Row>(due: Row[]): Row[] {
  if (due.length <= BATCH) return due;
  return [...due.slice(-NEWEST_IN_BATCH).reverse(), ...due.slice(0, BATCH - NEWEST_IN_BATCH)];
}
