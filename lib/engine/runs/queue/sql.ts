import type { Sql } from "#platform/db/driver.ts";

// The subquery sees the row as it was before the update.
const CLAIM = `
UPDATE runs SET attempt = attempt + 1, "lastBatch" = 0, node = $2, "lastNode" = $2, "parkedUntil" = NULL,
  "reservedUsd" = 0,
  "startedAt" = coalesce("startedAt", now()),
  status = CASE WHEN status = 'queued' THEN 'running' ELSE status END
WHERE id = $1 AND "endedAt" IS NULL AND attempt = coalesce($3::int, attempt)
RETURNING attempt, (SELECT node IS NOT NULL FROM runs WHERE id = $1) AS "wasHeld"`;

/** Gives a live run to a node. With `previous`, it does so only if the run is still on that attempt. */
export async function raiseAttempt(
  sql: Sql,
  id: string,
  node: string,
  previous?: number,
): Promise<{ attempt: number; wasHeld: boolean } | undefined> {
  return (await sql.query<{ attempt: number; wasHeld: boolean }>(CLAIM, [id, node, previous ?? null]))[0];
}

/** Someone with a run in the queue. */
interface Waiting {
  person: string;
  /** The number of their runs that are running, on any node. */
  live: number;
  lastStart: number;
}

const WAITING = `
SELECT person, (SELECT count(*) FROM runs WHERE status = 'running' AND "requesterId" = person)::int AS live,
  coalesce((SELECT extract(epoch FROM max("startedAt")) * 1000 FROM runs WHERE "requesterId" = person), 0)::float8 AS "lastStart"
FROM (SELECT DISTINCT "requesterId" AS person FROM runs WHERE status = 'queued') AS queued`;

export const listWaitingPeople = (sql: Sql): Promise<Waiting[]> => sql.query(WAITING);

const WRITERS = `repo IS NOT NULL AND preset->>'identity' = 'write'`;
const SAME_WORKSPACE = `${WRITERS} AND history = (SELECT history FROM runs WHERE id = $1 AND ${WRITERS})`;
const LAST_NODE = `SELECT "lastNode" FROM runs WHERE ${SAME_WORKSPACE} AND "lastNode" IS NOT NULL ORDER BY id DESC LIMIT 1`;
const WAIVE = `UPDATE runs SET "lastNode" = NULL WHERE ${SAME_WORKSPACE} AND "lastNode" IS NOT NULL`;

/** Returns the node that last used a writing run's workspace. */
export async function findLastNode(sql: Sql, runId: string): Promise<string | undefined> {
  return (await sql.query<{ lastNode: string }>(LAST_NODE, [runId]))[0]?.lastNode;
}

/** Lets any node take the run, for when the one that has its files has no room. */
export const forgetLastNode = (sql: Sql, runId: string): Promise<unknown> => sql.query(WAIVE, [runId]);

/** Shorter than a job's heartbeat limit, so that a job is never passed back to the silent node that lost it. */
const ALIVE_SECONDS = 7;
const BEAT = `
INSERT INTO nodes (url, "seenAt") VALUES ($1, now()) ON CONFLICT (url) DO UPDATE SET "seenAt" = now()
RETURNING extract(epoch FROM now() - pg_postmaster_start_time())::float8 AS "upSeconds"`;
const IS_ALIVE = `SELECT "seenAt" > now() - interval '${ALIVE_SECONDS} seconds' AS "isAlive" FROM nodes WHERE url = $1`;

/** Stores a node's heartbeat, and returns the number of seconds for which the database has been up. */
export async function storeHeartbeat(sql: Sql, node: string): Promise<number> {
  return (await sql.query<{ upSeconds: number }>(BEAT, [node]))[0]?.upSeconds ?? 0;
}

/** Returns undefined for a node that has left, or that was never seen. */
export async function findNode(sql: Sql, node: string): Promise<{ isAlive: boolean } | undefined> {
  return (await sql.query<{ isAlive: boolean }>(IS_ALIVE, [node]))[0];
}

const LOSSES = `
SELECT count(*)::int AS "inAll", count(*) FILTER (WHERE seq > (
  SELECT coalesce(max(seq), 0) FROM events
  WHERE "runId" = $1 AND type IN ('tool_result', 'checklist') AND data->>'interrupted' IS NULL
))::int AS "inARow"
FROM events WHERE "runId" = $1 AND type = 'note' AND data->>'cause' = 'server_lost'`;

export async function countServerLosses(sql: Sql, runId: string): Promise<{ inAll: number; inARow: number }> {
  const [{ inAll = 0, inARow = 0 } = {}] = await sql.query<Record<string, number>>(LOSSES, [runId]);
  return { inAll, inARow };
}
