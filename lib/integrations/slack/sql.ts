import { toStorableJson } from "#core/input.ts";
import type { DbClient, Sql } from "#platform/db/driver.ts";

/** Stores an event, unless Slack has sent it before. */
export function insertEvent(sql: Sql, event: { id: string }): Promise<unknown> {
  const insert = "INSERT INTO slack_events (id, payload) VALUES ($1, $2::text::jsonb) ON CONFLICT DO NOTHING";
  return sql.query(insert, [event.id, toStorableJson(event)]);
}

export const LEASE_SECONDS = 15;

const ACQUIRE_LEASE = `INSERT INTO slack_lease (id, holder, until) VALUES (1, $1, now() + interval '${LEASE_SECONDS} seconds')
  ON CONFLICT (id) DO UPDATE SET holder = excluded.holder, until = excluded.until
  WHERE slack_lease.holder = excluded.holder OR slack_lease.until < now() RETURNING 1`;

/** Takes or renews the lease. Returns false if another node holds it. */
export async function acquireLease(sql: Sql, holder: string): Promise<boolean> {
  return (await sql.query(ACQUIRE_LEASE, [holder])).length > 0;
}

export function releaseLease(sql: Sql, holder: string): Promise<unknown> {
  return sql.query("DELETE FROM slack_lease WHERE holder = $1", [holder]);
}

/** Moves a channel's threads to its new id, except those that the new id already has. */
export async function moveThreads(tx: DbClient, from: string, to: string): Promise<void> {
  await tx.$executeRaw`UPDATE slack_threads SET channel = ${to}
    WHERE channel = ${from} AND ts NOT IN (SELECT ts FROM slack_threads WHERE channel = ${to})`;
}

export async function lockUserRows(tx: DbClient, oneId: string, otherId: string): Promise<void> {
  await tx.$executeRaw`SELECT 1 FROM users WHERE id IN (${oneId}, ${otherId}) ORDER BY id FOR UPDATE`;
}

// Lists every `userId` column and foreign key to users. It reads the catalog, so tables added later are included.
const USER_COLUMNS = `
SELECT c.oid::regclass::text AS table, quote_ident(a.attname) AS column
FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid
WHERE c.relkind = 'r' AND c.relnamespace = current_schema()::regnamespace AND NOT a.attisdropped
  AND (a.attname = 'userId' OR EXISTS (
    SELECT FROM pg_constraint k
    WHERE k.conrelid = c.oid AND k.confrelid = 'users'::regclass AND k.conkey = ARRAY[a.attnum]))`;

/** Lists the other columns of a table's primary key, if the key includes the given column. */
const REST_OF_KEY = `
SELECT (SELECT coalesce(json_agg(quote_ident(o.attname)), '[]') FROM pg_attribute o
  WHERE o.attrelid = i.indrelid AND o.attnum = ANY (i.indkey) AND o.attnum <> a.attnum)::text AS others
FROM pg_index i JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = ANY (i.indkey)
WHERE i.indisprimary AND i.indrelid = $1::text::regclass AND quote_ident(a.attname) = $2`;

/**
 * Reassigns one user's rows to the other. Rows that both users have, such as a membership, are dropped as duplicates.
 * Any other conflict rolls back the merge.
 */
export async function moveUserRows(tx: DbClient, fromId: string, intoId: string): Promise<void> {
  for (const { table, column } of await tx.$queryRawUnsafe<{ table: string; column: string }[]>(USER_COLUMNS)) {
    for (const row of await tx.$queryRawUnsafe<{ others: string }[]>(REST_OF_KEY, table, column)) {
      const others: string[] = JSON.parse(row.others);
      const same = [`theirs.${column} = $2`, ...others.map((other) => `theirs.${other} = mine.${other}`)].join(" AND ");
      const clashing = `mine.${column} = $1 AND EXISTS (SELECT FROM ${table} theirs WHERE ${same})`;
      await tx.$executeRawUnsafe(`DELETE FROM ${table} mine WHERE ${clashing}`, fromId, intoId);
    }
    await tx.$executeRawUnsafe(`UPDATE ${table} SET ${column} = $2 WHERE ${column} = $1`, fromId, intoId);
  }
}
