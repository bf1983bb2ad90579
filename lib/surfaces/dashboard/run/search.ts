import type { RunEvent } from "#core/events.ts";
import type { Sql } from "#platform/db/driver.ts";
import type { Event } from "#platform/db/generated/client.ts";
import { toEvent } from "#platform/record/read.ts";
import type { OpenedRun } from "./reader.ts";

// Searches only the fields that the page shows. Private fields are searched only for the requester.
const MATCHES = `
SELECT events.* FROM events, LATERAL (SELECT CASE WHEN $3::boolean THEN data || coalesce(data->'private', '{}') ELSE data END AS shown) AS view
WHERE "runId" = $1 AND seq >= $2::int
  AND (NOT $4::boolean OR type IN ('tool_refused', 'retry') OR shown->>'isError' = 'true' OR (type = 'ended' AND shown ? 'error'))
  AND ($5::text IS NULL OR EXISTS (
    SELECT FROM jsonb_path_query(
      jsonb_build_array(shown->'text', shown->'input', shown->'output', shown->'reason', shown->'summary', shown->'error', shown#>'{details,diff}'),
      'strict $.**') AS part
    WHERE jsonb_typeof(part) = 'string' AND strpos(lower(part #>> '{}'), lower($5::text)) > 0))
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
  return (await sql.query<Event>(MATCHES, [run.id, from, own, errors, text ?? null, limit])).map((row) =>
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
