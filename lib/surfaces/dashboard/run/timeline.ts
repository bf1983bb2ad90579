import type { RunRow } from "#engine/runs/view.ts";
import type { Sql } from "#platform/db/driver.ts";
import { listSpans } from "./sql.ts";

export type Lane = "queue" | "setup" | "model" | "tools" | "waiting";

/**
 * A bar on the timeline. Times are milliseconds since the run was requested. Spans too close to tell apart are merged.
 */
export interface Span {
  lane: Lane;
  start: number;
  end: number;
  /** The time spent, which leaves out the gaps between merged spans. */
  ms: number;
  count: number;
  failed: boolean;
  seq: number;
}

export interface Timeline {
  /** When the run was requested, in milliseconds since the epoch. */
  zero: number;
  ms: number;
  spans: Span[];
}

export async function readTimeline(sql: Sql, run: RunRow): Promise<Timeline> {
  const { createdAt, startedAt, endedAt } = run;
  const zero = createdAt.getTime();
  const ms = Math.max(1, (endedAt?.getTime() ?? Date.now()) - zero);
  const queued = startedAt ? Math.max(0, startedAt.getTime() - zero) : ms;
  const queue: Span = { lane: "queue", start: 0, end: queued, ms: queued, count: 1, failed: false, seq: 1 };
  return { zero, ms, spans: [queue, ...(await listSpans(sql, run, zero, ms, queued))] };
}
