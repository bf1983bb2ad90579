import { AppError, messageOf } from "#core/errors.ts";
import { toOutageError } from "#core/outage.ts";
import type { ScriptSql } from "#platform/db/driver.ts";
import { applyMigrations, type Migration } from "#platform/db/migrate.ts";
import type { Database } from "#platform/db/open.ts";
import { type Line, openBackup } from "./file.ts";
import { createQueues, replaceJobs } from "./jobs.ts";
import { DISABLE_IDLE_TIMEOUT, listTables, OUR_SCHEMA, OUR_TABLES, schemaObjectNames, type Table } from "./tables.ts";

const BATCH_CHARACTERS = 2_000_000;

// Each of these queries returns SQL statements to run. `$1` is the result of `schemaObjectNames`.
const DROPS = `
SELECT format('DROP TABLE %s CASCADE', oid::regclass) AS sql FROM (${OUR_TABLES}) AS ours
UNION ALL SELECT format('DROP TYPE %I CASCADE', typname) FROM pg_type
WHERE typtype = 'e' AND typnamespace = ${OUR_SCHEMA} AND typname = ANY($1::text[])`;
const FOREIGN_KEYS = `
SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) AS drop,
  format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)) AS add
FROM pg_constraint WHERE contype = 'f' AND conrelid IN (${OUR_TABLES})`;
const SEQUENCES = `
SELECT format('SELECT setval(%L, max(%I)) FROM %I', sequence, column_name, table_name) AS sql
FROM information_schema.columns, pg_get_serial_sequence(format('%I.%I', table_schema, table_name), column_name) AS sequence
WHERE table_schema = current_schema() AND table_name = ANY($1::text[]) AND column_default LIKE 'nextval%'`;

async function runEach(tx: ScriptSql, query: string, migrations: Migration[]): Promise<void> {
  for (const { sql } of await tx.query<{ sql: string }>(query, [schemaObjectNames(migrations)])) await tx.script(sql);
}

async function insert(tx: ScriptSql, table: Table | undefined, rows: string[]): Promise<number> {
  if (rows.length === 0) return 0;
  if (!table) throw new Error("it has rows of a table that is not Switchboard's");
  const { name, columns } = table;
  await tx.query(`INSERT INTO ${name} (${columns}) SELECT ${columns} FROM unnest($1::text[]::${name}[])`, [rows]);
  return rows.length;
}

async function loadRows(tx: ScriptSql, migrations: Migration[], lines: AsyncIterable<Line | null>): Promise<number> {
  const tables = await listTables(tx, migrations);
  const keys = await tx.query<{ drop: string; add: string }>(FOREIGN_KEYS, [schemaObjectNames(migrations)]);
  for (const { drop } of keys) await tx.script(drop);

  let table: Table | undefined;
  let [batch, size, count] = [[] as string[], 0, 0];
  for await (const line of lines) {
    if (typeof line !== "string" || size > BATCH_CHARACTERS) {
      count += await insert(tx, table, batch);
      [batch, size] = [[], 0];
    }
    if (typeof line !== "string") table = tables.find(({ name }) => name === line?.table);
    else {
      batch.push(line);
      size += line.length;
    }
  }
  count += await insert(tx, table, batch);

  for (const { add } of keys) await tx.script(add);
  await runEach(tx, SEQUENCES, migrations);
  return count;
}

/**
 * Replaces the whole database with a backup in one transaction, and returns the row count. Rows are loaded into the
 * schema that they came from and then migrated, so backups from older versions work.
 */
export async function importFrom(
  { sql, queue }: Pick<Database, "sql" | "queue">,
  file: string,
  known: Migration[],
): Promise<number> {
  const { lines, backlogs, migrations: names } = await openBackup(file);
  let count = 0;
  try {
    const unknown = names.find((name) => !known.some((migration) => migration.name === name));
    if (unknown)
      throw new AppError("invalid", `${file} was made by a newer Switchboard (migration ${unknown}). Upgrade first.`);
    const migrations = known.filter(({ name }) => names.includes(name));
    await createQueues(queue, backlogs);
    await sql.transaction(async (tx) => {
      await tx.script(`${DISABLE_IDLE_TIMEOUT}; DROP TABLE _prisma_migrations`);
      await runEach(tx, DROPS, known);
      await applyMigrations(tx, migrations);
      count = await loadRows(tx, migrations, lines);
      await applyMigrations(tx, known);
      await replaceJobs(queue, tx, backlogs);
      // This makes the next server requeue the unfinished runs.
      await tx.script(`UPDATE runs SET "aloneUntil" = now(), node = NULL WHERE "endedAt" IS NULL`);
    });
    return count;
  } catch (error) {
    if (error instanceof AppError || toOutageError(error)) throw error;
    // A damaged row fails here, long before the checksum at the file's end is read.
    throw new AppError("invalid", `Cannot import ${file}: ${messageOf(error).slice(0, 200)}. Nothing was changed.`);
  } finally {
    await lines.return(undefined);
  }
}
