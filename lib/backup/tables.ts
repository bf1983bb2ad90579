import type { Sql } from "#db/driver.ts";
import type { Backlog } from "./jobs.ts";

/** The first line of a backup. Then each table has a line that is an object, and each of its rows one that is a string. */
export interface Header {
  switchboardBackup: 1;
  migrations: string[];
  backlogs: Backlog[];
}

export interface Table {
  /** Quoted, as the rest are. */
  name: string;
  /** Those that are not computed. */
  columns: string;
  hasBytes: boolean;
}

const TABLES = `
SELECT quote_ident(relname) AS name, string_agg(quote_ident(attname), ', ') FILTER (WHERE attgenerated = '') AS columns,
  bool_or(atttypid = 'bytea'::regtype) AS "hasBytes"
FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped
WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace AND relname <> '_prisma_migrations'
GROUP BY relname ORDER BY relname`;

/** As the database itself lists them, so that a new table needs no word here. */
export function listTables(sql: Sql): Promise<Table[]> {
  return sql.query<Table>(TABLES);
}

/** A transaction that reads or writes a file is idle while it does. */
export const MAY_IDLE = "SET LOCAL idle_in_transaction_session_timeout = 0";
