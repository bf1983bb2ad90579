import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { PrismaPGlite } from "pglite-prisma-adapter";
import { onTestFinished } from "vitest";
import { PrismaClient } from "#platform/db/generated/client.ts";
import { readMigrations } from "#platform/db/migrate.ts";
import { ROOT } from "./files.ts";

/** Creates a migrated in-memory database that lasts for one test. It needs no server. `extraSql` runs last. */
export async function emptyDatabase(extraSql = "") {
  const pglite = new PGlite();
  onTestFinished(() => pglite.close());
  for (const { sql } of readMigrations(join(ROOT, "prisma/migrations"))) await pglite.exec(sql);
  if (extraSql) await pglite.exec(extraSql);
  return new PrismaClient({ adapter: new PrismaPGlite(pglite) });
}
