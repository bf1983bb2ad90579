import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { Fault, messageOf } from "#core/errors.ts";
import type { Scripted } from "#db/driver.ts";
import { applyMigrations, type Migration } from "#db/migrate.ts";
import type { Database } from "#db/open.ts";
import { createQueues, replaceJobs } from "./jobs.ts";
import { type Header, listTables, MAY_IDLE, type Table } from "./tables.ts";

const BATCH_CHARACTERS = 2_000_000;

const OURS = "current_schema()::regnamespace";
const DROPS = `
SELECT format('DROP TABLE IF EXISTS %I CASCADE', relname) AS sql FROM pg_class WHERE relkind = 'r' AND relnamespace = ${OURS}
UNION ALL SELECT format('DROP TYPE %I CASCADE', typname) FROM pg_type WHERE typtype = 'e' AND typnamespace = ${OURS}`;
const FOREIGN_KEYS = `
SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) AS drop,
  format('ALTER TABLE %s ADD CONSTRAINT %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)) AS add
FROM pg_constraint WHERE contype = 'f' AND connamespace = ${OURS}`;
const SEQUENCES = `
SELECT format('SELECT setval(%L, max(%I)) FROM %I', sequence, column_name, table_name) AS sql
FROM information_schema.columns, pg_get_serial_sequence(format('%I.%I', table_schema, table_name), column_name) AS sequence
WHERE table_schema = current_schema() AND column_default LIKE 'nextval%'`;

async function runEach(tx: Scripted, query: string): Promise<void> {
  for (const { sql } of await tx.query<{ sql: string }>(query)) await tx.script(sql);
}

async function* linesOf(file: string): AsyncGenerator<(Partial<Header> & { table?: string }) | string> {
  try {
    const input = pipeline(createReadStream(file), createGunzip(), () => {});
    for await (const line of createInterface({ input })) yield JSON.parse(line) ?? {};
  } catch (error) {
    throw new Fault("invalid", `Cannot read ${file} as a backup: ${messageOf(error)}. Nothing was changed.`);
  }
}

/** The migrations that the backup was made under. */
function migrationsOf(first: unknown, file: string, known: Migration[]): Migration[] {
  const { switchboardBackup, migrations, backlogs } = Object(first);
  if (switchboardBackup !== 1 || !Array.isArray(migrations) || !Array.isArray(backlogs))
    throw new Fault("invalid", `${file} is not a Switchboard backup.`);
  const unknown = migrations.find((name) => !known.some((migration) => migration.name === name));
  if (unknown)
    throw new Fault("invalid", `${file} was made by a newer Switchboard (migration ${unknown}). Upgrade first.`);
  return known.filter(({ name }) => migrations.includes(name));
}

async function loadRows(tx: Scripted, lines: ReturnType<typeof linesOf>): Promise<number> {
  const tables = await listTables(tx);
  let table: Table | undefined;
  let batch: string[] = [];
  let size = 0;
  let count = 0;
  async function flush(): Promise<void> {
    if (batch.length === 0) return;
    if (!table)
      throw new Fault("invalid", "The backup has rows of a table that is not Switchboard's. Nothing was changed.");
    const { name, columns } = table;
    await tx.query(`INSERT INTO ${name} (${columns}) SELECT ${columns} FROM unnest($1::text[]::${name}[])`, [batch]);
    count += batch.length;
    [batch, size] = [[], 0];
  }
  for await (const line of lines) {
    if (typeof line !== "string" || size > BATCH_CHARACTERS) await flush();
    if (typeof line !== "string") table = tables.find(({ name }) => name === line.table);
    else {
      batch.push(line);
      size += line.length;
    }
  }
  await flush();
  return count;
}

/**
 * Replaces the whole database with a backup, or changes nothing. The rows go into the schema that they came
 * from, which is then migrated, so a backup from an older Switchboard works. Answers how many rows.
 */
export async function importFrom(
  { sql, queue }: Pick<Database, "sql" | "queue">,
  file: string,
  known: Migration[],
): Promise<number> {
  const lines = linesOf(file);
  const { value: header } = await lines.next();
  const migrations = migrationsOf(header, file, known);
  const { backlogs } = header as Header;
  await createQueues(queue, backlogs);
  let count = 0;
  await sql.transaction(async (tx) => {
    await tx.script(MAY_IDLE);
    await runEach(tx, DROPS);
    await applyMigrations(tx, migrations);
    const keys = await tx.query<{ drop: string; add: string }>(FOREIGN_KEYS);
    for (const { drop } of keys) await tx.script(drop);
    count = await loadRows(tx, lines);
    for (const { add } of keys) await tx.script(add);
    await runEach(tx, SEQUENCES);
    await applyMigrations(tx, known);
    await replaceJobs(queue, tx, backlogs);
    // This has the next server queue the live runs again.
    await tx.script(`UPDATE runs SET "aloneUntil" = now(), node = NULL WHERE "endedAt" IS NULL`);
  });
  return count;
}
