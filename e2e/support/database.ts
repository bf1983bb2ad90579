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

/** Returns the files of a migrated database. They are cached, because creating a database takes seconds. */
async function migratedFiles() {
  const scripts = readMigrations(join(ROOT, "prisma/migrations")).map(({ sql }) => sql);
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

/** Creates a migrated in-memory database that lasts for one test. It needs no server. `extraSql` runs last. */
export async function emptyDatabase(extraSql = "") {
  const pglite = new PGlite({ loadDataDir: await migratedFiles() });
  onTestFinished(() => pglite.close());
  if (extraSql) await pglite.exec(extraSql);
  return new PrismaClient({ adapter: new PrismaPGlite(pglite) });
}
