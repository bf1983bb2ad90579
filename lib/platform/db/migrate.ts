import { createHash, randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { AppError } from "#core/errors.ts";
import type { Driver, ScriptSql, Sql } from "./driver.ts";

export interface Migration {
  name: string;
  sql: string;
}

/** An arbitrary advisory lock id, which must be the same on every node. */
const MIGRATION_LOCK = 7_270_101;

/** Prisma's own table, so that its tools agree with us on what has been applied. */
const HISTORY = `CREATE TABLE IF NOT EXISTS _prisma_migrations (
  id varchar(36) PRIMARY KEY, checksum varchar(64) NOT NULL, finished_at timestamptz, migration_name varchar(255) NOT NULL,
  logs text, rolled_back_at timestamptz, started_at timestamptz NOT NULL DEFAULT now(), applied_steps_count integer NOT NULL DEFAULT 0)`;

export function readMigrations(folder: string): Migration[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => name)
    .sort()
    .map((name) => ({ name, sql: readFileSync(join(folder, name, "migration.sql"), "utf8") }));
}

export async function appliedMigrations(sql: Sql): Promise<string[]> {
  const rows = await sql.query<{ name: string }>("SELECT migration_name AS name FROM _prisma_migrations ORDER BY 1");
  return rows.map(({ name }) => name);
}

export function migrate(driver: Driver, migrations: Migration[]): Promise<void> {
  return driver.transaction((tx) => applyMigrations(tx, migrations));
}

/** Applies the pending migrations. If several nodes start at once, one applies them while the others wait. */
export async function applyMigrations(tx: ScriptSql, migrations: Migration[]): Promise<void> {
  await tx.query(`SELECT pg_advisory_xact_lock(${MIGRATION_LOCK})`);
  await tx.script(HISTORY);
  const applied = new Set(await appliedMigrations(tx));

  const [unknown] = applied.difference(new Set(migrations.map(({ name }) => name)));
  if (unknown)
    throw new AppError(
      "setup",
      `This database was written by a newer Switchboard (migration ${unknown}). Upgrade before opening it.`,
    );

  for (const { name, sql } of migrations.filter(({ name }) => !applied.has(name))) {
    await tx.script(sql);
    await tx.query(
      "INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count) VALUES ($1, $2, $3, now(), 1)",
      [randomUUID(), createHash("sha256").update(sql).digest("hex"), name],
    );
  }
}
