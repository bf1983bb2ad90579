import type { RunRow } from "#engine/runs/view.ts";
import type { Sql } from "#platform/db/driver.ts";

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

const COLUMNS = 120;

// Spans are merged in the database, so that the result does not grow with the record.
const SPANS = `
WITH timed AS (
  SELECT seq, type, data, (extract(epoch FROM at) * 1000)::float8 - $2::float8 AS at FROM events
  WHERE "runId" = $1 AND seq <= $5::int AND type IN ('started', 'workspace', 'model_call', 'tool_result', 'approval_requested', 'approval_decided')),
spans AS (
  SELECT seq, CASE type WHEN 'workspace' THEN 'setup' WHEN 'model_call' THEN 'model' ELSE 'tools' END AS lane,
    at - (data->>'ms')::float8 AS start, at AS finish,
    CASE type WHEN 'model_call' THEN (data->>'status')::int >= 400 ELSE data->>'isError' = 'true' END AS failed
  FROM timed WHERE type IN ('workspace', 'model_call', 'tool_result')
  UNION ALL
  SELECT seq, 'setup', $4::float8, at, false FROM timed WHERE type = 'started' AND data->>'attempt' = '1'
  UNION ALL
  SELECT min(seq), 'waiting', min(at), CASE WHEN count(*) > 1 THEN max(at) ELSE $3::float8 END, false
  FROM timed WHERE type IN ('approval_requested', 'approval_decided') GROUP BY data->>'approval')
SELECT lane, min(start) AS start, max(finish) AS "end", least(sum(finish - start), max(finish) - min(start)) AS ms,
  count(*)::int AS count, coalesce(bool_or(failed), false) AS failed, min(seq) AS seq
FROM spans GROUP BY lane, floor(start * ${COLUMNS} / $3::float8) ORDER BY 2`;

export async function readTimeline(sql: Sql, run: RunRow): Promise<Timeline> {
  const { id, createdAt, startedAt, endedAt, lastSeq } = run;
  const zero = createdAt.getTime();
  const ms = Math.max(1, (endedAt?.getTime() ?? Date.now()) - zero);
  const queued = startedAt ? Math.max(0, startedAt.getTime() - zero) : ms;
  const queue: Span = { lane: "queue", start: 0, end: queued, ms: queued, count: 1, failed: false, seq: 1 };
  return { zero, ms, spans: [queue, ...(await sql.query<Span>(SPANS, [id, zero, ms, queued, lastSeq]))] };
}
