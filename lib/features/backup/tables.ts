import type { Sql } from "#platform/db/driver.ts";
import type { Migration } from "#platform/db/migrate.ts";

export interface Table {
  /** The table's name. It and the column names are quoted for SQL. */
  name: string;
  /** The comma-separated columns, without generated ones. */
  columns: string;
}

/**
 * Returns the names of the tables and types that the migrations create. Other objects in the database are neither
 * exported nor dropped.
 */
export function schemaObjectNames(migrations: Migration[]): string[] {
  const creation = /\b(?:CREATE (?:UNLOGGED )?(?:TABLE|TYPE)(?: IF NOT EXISTS)?|RENAME TO)\s+(?:"([^"]+)"|(\w+))/gi;
  return migrations.flatMap(({ sql }) => [...sql.matchAll(creation)].map(([, quoted, plain = ""]) => quoted ?? plain));
}

export const OUR_SCHEMA = "current_schema()::regnamespace";

/** A query for the ids of our tables. `$1` is the result of `schemaObjectNames`. */
export const OUR_TABLES = `SELECT oid FROM pg_class WHERE relkind = 'r' AND relnamespace = ${OUR_SCHEMA} AND relname = ANY($1::text[])`;

const TABLES = `
SELECT attrelid::regclass::text AS name, string_agg(quote_ident(attname), ', ') AS columns
FROM pg_attribute WHERE attrelid IN (${OUR_TABLES}) AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
GROUP BY 1 ORDER BY 1`;

/** Lists our tables from the database's catalog, so that a new table needs no change here. */
export function listTables(sql: Sql, migrations: Migration[]): Promise<Table[]> {
  return sql.query<Table>(TABLES, [schemaObjectNames(migrations)]);
}

/** Disables the idle timeout, because a transaction counts as idle while it waits on a file. */
export const DISABLE_IDLE_TIMEOUT = "SET LOCAL idle_in_transaction_session_timeout = 0";
