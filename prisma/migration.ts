// Compares prisma/schema with the migrations. `--check` fails on a difference; a name writes it as a new migration.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PGlite } from "@electric-sql/pglite";
import { bindMigrationAwareSqlAdapterFactory } from "@prisma/driver-adapter-utils";
import { PrismaPGlite } from "pglite-prisma-adapter";
import { readMigrations } from "#platform/db/migrate.ts";

const here = import.meta.dirname;

/** The WebAssembly build of Prisma's engine, because the native one is a download from outside npm. */
async function loadEngine(): Promise<typeof import("@prisma/schema-engine-wasm").SchemaEngine> {
  const glueUrl = import.meta.resolve("@prisma/schema-engine-wasm/schema_engine_bg");
  const glue = await import(glueUrl);
  const bytes = readFileSync(new URL("schema_engine_bg.wasm", glueUrl));
  const { instance } = await WebAssembly.instantiate(bytes, { "./schema_engine_bg.js": glue });
  glue.__wbg_set_wasm(instance.exports);
  (instance.exports.__wbindgen_start as () => void)();
  return glue.SchemaEngine;
}

async function missingSql(): Promise<string | undefined> {
  const db = await PGlite.create();
  for (const { sql } of readMigrations(join(here, "migrations"))) await db.exec(sql);
  const files = readdirSync(join(here, "schema")).map((path) => ({
    path,
    content: readFileSync(join(here, "schema", path), "utf8"),
  }));
  const engine = await (await loadEngine()).new(
    { datamodels: files.map(({ path, content }) => [path, content]) },
    () => {},
    bindMigrationAwareSqlAdapterFactory(new PrismaPGlite(db)),
  );
  const { stdout, exitCode } = await engine.diff({
    from: { tag: "schemaDatasource", files, configDir: "." },
    to: { tag: "schemaDatamodel", files },
    script: true,
    exitCode: true,
    filters: { externalTables: [], externalEnums: [] },
  });
  return exitCode === 0 ? undefined : (stdout ?? "");
}

const name = process.argv[2] ?? "--check";
const sql = await missingSql();
if (sql === undefined) {
  console.log("The migrations match the schema.");
} else if (name === "--check") {
  console.error(`The migrations lack this. Add it with \`npm run migration <name>\`.\n\n${sql}`);
  process.exit(1);
} else {
  const folder = join(here, "migrations", `${new Date().toISOString().replace(/\D/g, "").slice(0, 14)}_${name}`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "migration.sql"), sql);
  console.log(`Wrote ${folder}`);
}
process.exit(0);
