import type { RunEvent } from "#core/events.ts";
import { searchWords } from "#core/search-words.ts";
import type { RunRow } from "#engine/runs/view.ts";
import type { Sql } from "#platform/db/driver.ts";
import type { Event } from "#platform/db/generated/client.ts";
import { toEvent } from "#platform/record/read.ts";
import type { OpenedRun } from "./reader.ts";
import type { Span } from "./timeline.ts";

// Searches only the fields that the page shows. Private fields are searched only for the requester.
const MATCHES = `
SELECT events.* FROM events, LATERAL (SELECT CASE WHEN $3::boolean THEN data || coalesce(data->'private', '{}') ELSE data END AS shown) AS view
WHERE "runId" = $1 AND seq >= $2::int
  AND (NOT $4::boolean OR type IN ('tool_refused', 'retry') OR shown->>'isError' = 'true' OR (type = 'ended' AND shown ? 'error'))
  AND NOT EXISTS (SELECT FROM unnest($5::text[]) AS word WHERE NOT EXISTS (
    SELECT FROM jsonb_path_query(
      jsonb_build_array(shown->'text', shown->'input', shown->'output', shown->'reason', shown->'summary', shown->'error', shown#>'{details,diff}'),
      'strict $.**') AS part
    WHERE jsonb_typeof(part) = 'string' AND strpos(lower(part #>> '{}'), lower(word)) > 0))
ORDER BY seq LIMIT $6::int`;

export interface Search {
  text?: string;
  errors: boolean;
  from: number;
  limit: number;
}

export async function searchEvents(
  sql: Sql,
  { run, own }: OpenedRun,
  { text, errors, from, limit }: Search,
): Promise<RunEvent[]> {
  return (await sql.query<Event>(MATCHES, [run.id, from, own, errors, searchWords(text ?? ""), limit])).map((row) =>
    toEvent(row, { own }),
  );
}

const RELATED = `
SELECT * FROM events WHERE "runId" = $1 AND seq > $2::int
  AND coalesce((data->>'step') || '/' || (data->>'callId'), data->>'id') IN (SELECT jsonb_array_elements_text($3::text::jsonb))`;

/** Returns the events after a `seq` that belong to the given tool calls (by `callKey`) and messages (by id). */
export async function relatedEvents(
  sql: Sql,
  { run, own }: OpenedRun,
  keys: string[],
  after: number,
): Promise<RunEvent[]> {
  if (keys.length === 0) return [];
  return (await sql.query<Event>(RELATED, [run.id, after, JSON.stringify(keys)])).map((row) => toEvent(row, { own }));
}

const COLUMNS = 60;

// Spans are merged in the database, so that the result does not grow with the record. `jsonb_to_record` unpacks
// a long result once, where each `->>` would do so again.
const SPANS = `
WITH timed AS (
  SELECT seq, type, field.*, (extract(epoch FROM at) * 1000)::float8 - $2::float8 AS at
  FROM events, jsonb_to_record(data) AS field(ms float8, status text, "isError" boolean, attempt int, approval text)
  WHERE "runId" = $1 AND seq <= $5::int AND type IN ('started', 'workspace', 'model_call', 'tool_result', 'approval_requested', 'approval_decided')),
spans AS (
  SELECT seq, CASE type WHEN 'workspace' THEN 'setup' WHEN 'model_call' THEN 'model' ELSE 'tools' END AS lane,
    at - ms AS start, at AS finish,
    CASE type WHEN 'model_call' THEN status::int >= 400 ELSE "isError" END AS failed
  FROM timed WHERE type IN ('workspace', 'model_call', 'tool_result')
  UNION ALL
  SELECT seq, 'setup', $4::float8, at, false FROM timed WHERE type = 'started' AND attempt = 1
  UNION ALL
  SELECT min(seq), 'waiting', min(at), CASE WHEN count(*) > 1 THEN max(at) ELSE $3::float8 END, false
  FROM timed WHERE type IN ('approval_requested', 'approval_decided') GROUP BY approval)
SELECT lane, min(start) AS start, max(finish) AS "end", least(sum(finish - start), max(finish) - min(start)) AS ms,
  count(*)::int AS count, coalesce(bool_or(failed), false) AS failed, coalesce(min(seq) FILTER (WHERE failed), min(seq)) AS seq
FROM spans GROUP BY lane, floor(start * ${COLUMNS} / $3::float8) ORDER BY 2`;

/** Returns a run's spans after its time in the queue. `ms` and `queued` are measured from `zero`. */
export function listSpans(
  sql: Sql,
  { id, lastSeq }: RunRow,
  zero: number,
  ms: number,
  queued: number,
): Promise<Span[]> {
  return sql.query(SPANS, [id, zero, ms, queued, lastSeq]);
}
