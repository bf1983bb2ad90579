import type { Sql } from "#platform/db/driver.ts";
import type { Migration } from "#platform/db/migrate.ts";

export interface Table {
  /** Quoted, as the rest are. */
  name: string;
  /** Those that are not computed. */
  columns: string;
}

/** The tables and types that migrations make. Whatever else shares the database is neither saved nor dropped. */
export function namesIn(migrations: Migration[]): string[] {
  const making = /\b(?:CREATE (?:UNLOGGED )?(?:TABLE|TYPE)(?: IF NOT EXISTS)?|RENAME TO)\s+(?:"([^"]+)"|(\w+))/gi;
  return migrations.flatMap(({ sql }) => [...sql.matchAll(making)].map(([, quoted, plain = ""]) => quoted ?? plain));
}

export const OUR_SCHEMA = "current_schema()::regnamespace";

/** A query for the ids of our tables, given `namesIn` as `$1`. */
export const OUR_TABLES = `SELECT oid FROM pg_class WHERE relkind = 'r' AND relnamespace = ${OUR_SCHEMA} AND relname = ANY($1::text[])`;

const TABLES = `
SELECT attrelid::regclass::text AS name, string_agg(quote_ident(attname), ', ') AS columns
FROM pg_attribute WHERE attrelid IN (${OUR_TABLES}) AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
GROUP BY 1 ORDER BY 1`;

/** As the database itself lists them, so that a new table needs no word here. */
export function listTables(sql: Sql, migrations: Migration[]): Promise<Table[]> {
  return sql.query<Table>(TABLES, [namesIn(migrations)]);
}

/** A transaction that reads or writes a file is idle while it does. */
export const MAY_IDLE = "SET LOCAL idle_in_transaction_session_timeout = 0";
