import { hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { PrismaPGlite } from "pglite-prisma-adapter";
import { onTestFinished } from "vitest";
import { PrismaClient } from "#platform/db/generated/client.ts";
import { readMigrations } from "#platform/db/migrate.ts";
import { ROOT } from "./files.ts";

const CACHE = join(ROOT, "node_modules/.cache/test-databases");

const MIGRATIONS = readMigrations(join(ROOT, "prisma/migrations")).map(({ sql }) => sql);

/** Returns the files of a database that has run the scripts. They are cached, because creating one takes seconds. */
async function filesAfter(scripts) {
  const file = join(CACHE, `${hash("sha256", scripts.join(""))}.tar`);
  if (!existsSync(file)) {
    const pglite = new PGlite();
    for (const script of scripts) await pglite.exec(script);
    const dump = await pglite.dumpDataDir("none");
    await pglite.close();
    mkdirSync(CACHE, { recursive: true });
    // Another test file may be reading or writing the same name.
    writeFileSync(`${file}.${process.pid}`, await dump.bytes());
    renameSync(`${file}.${process.pid}`, file);
  }
  return new Blob([readFileSync(file)]);
}

async function openAfter(scripts) {
  const pglite = new PGlite({ loadDataDir: await filesAfter(scripts) });
  onTestFinished(() => pglite.close());
  return pglite;
}

/** Creates an empty database of release 0.1.0 that lasts for one test. `upgrade` runs the later migrations. */
export async function releasedDatabase() {
  const db = await openAfter(MIGRATIONS.slice(0, 1));
  async function upgrade() {
    for (const script of MIGRATIONS.slice(1)) await db.exec(script);
  }
  return { db, upgrade };
}

/** Creates a migrated in-memory database that lasts for one test. It needs no server. `extraSql` runs last. */
export async function emptyDatabase(extraSql = "") {
  const pglite = await openAfter(MIGRATIONS);
  if (extraSql) await pglite.exec(extraSql);
  return new PrismaClient({ adapter: new PrismaPGlite(pglite) });
}
