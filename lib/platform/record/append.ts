import { costIsFloorSql } from "#core/cost.ts";
import type { NewEvent } from "#core/events.ts";
import { toStorableJson } from "#core/input.ts";
import type { Services } from "#core/services.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import { maskAll } from "./mask.ts";
import { notifyRunWatchers } from "./topics.ts";

/** A piece of a harness's own transcript. `key` is the id of the message or step that it holds, where it holds one. */
export interface Entry {
  key: string;
  value: string;
}

export interface Batch {
  events: (NewEvent & { at?: string })[];
  entries?: Entry[];
  /** Write only if the run is still on this attempt. */
  attempt?: number;
  /** The batch's number within the attempt, from 1. A numbered batch that is sent twice is written once. */
  number?: number;
}

// A single statement needs only one commit. Updating the run locks its row, which keeps `seq` ordered and gapless
// across nodes.
const APPEND = `
WITH batch AS (SELECT event, n FROM jsonb_array_elements($3::text::jsonb) WITH ORDINALITY AS item(event, n)),
calls AS (SELECT event, event->'usage' AS usage FROM batch WHERE event->>'type' = 'model_call'),
run AS (
  UPDATE runs SET
    "lastSeq" = "lastSeq" + $4::int,
    "lastBatch" = coalesce($6::int, "lastBatch"),
    ("modelCalls", "inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens", "costUsd", "costIsFloor",
      "estimatedUsd", "usedFallback") = (
      SELECT "modelCalls" + count(*),
        "inputTokens" + coalesce(sum((usage->>'input')::float8), 0),
        "outputTokens" + coalesce(sum((usage->>'output')::float8), 0),
        "cacheReadTokens" + coalesce(sum((usage->>'cacheRead')::float8), 0),
        "cacheWriteTokens" + coalesce(sum((usage->>'cacheWrite')::float8), 0),
        "costUsd" + coalesce(sum((event->>'costUsd')::float8), 0),
        "costIsFloor" OR ${costIsFloorSql("event")},
        "estimatedUsd" + coalesce(sum(greatest((event->'estimate'->>'usd')::float8 - coalesce((event->>'costUsd')::float8, 0), 0)), 0),
        "usedFallback" OR coalesce(bool_or(event->>'model' <> model), false)
      FROM calls)
  WHERE id = $1 AND "endedAt" IS NULL AND attempt = coalesce($2::int, attempt) AND coalesce("lastBatch" < $6::int, true)
  RETURNING id, "lastSeq"),
new_events AS (
  INSERT INTO events ("runId", seq, type, at, data)
  SELECT id, "lastSeq" - $4::int + n, event->>'type', (event->>'at')::timestamptz, event - 'type' - 'at' FROM run, batch),
new_entries AS (
  INSERT INTO entries ("runId", key, value)
  SELECT id, entry->>'key', entry->>'value' FROM run, jsonb_array_elements($5::text::jsonb) WITH ORDINALITY AS item(entry, n) ORDER BY n)
SELECT "lastSeq" FROM run`;

function parameters(runId: string, { events, entries = [], attempt, number }: Batch): (string | number | null)[] {
  const at = new Date().toISOString();
  return [
    runId,
    attempt ?? null,
    toStorableJson(maskAll(events).map((event) => ({ at, ...event }))),
    events.length,
    toStorableJson(maskAll(entries)),
    number ?? null,
  ];
}

/**
 * Appends to a live run's record and notifies its watchers. Returns false if the run has ended, is on another attempt
 * or already has this batch.
 */
export async function append(
  { sql, bus }: Pick<Services, "sql" | "bus">,
  runId: string,
  batch: Batch,
): Promise<boolean> {
  const written = (await sql.countPrepared(APPEND, parameters(runId, batch))) > 0;
  if (written && batch.events.length > 0) notifyRunWatchers(bus, runId, batch.events);
  return written;
}

/** Like `append`, but inside a transaction. The watchers are notified once it has committed. */
export async function appendIn(tx: Transaction, runId: string, batch: Batch): Promise<boolean> {
  const written = (await tx.$queryRawUnsafe<unknown[]>(APPEND, ...parameters(runId, batch))).length > 0;
  if (written) notifyRunWatchers(tx, runId, batch.events);
  return written;
}
