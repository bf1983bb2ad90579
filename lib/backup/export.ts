import { once } from "node:events";
import { createWriteStream, existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { Fault, messageOf } from "#core/errors.ts";
import { writeLine } from "#core/json-lines.ts";
import type { Driver } from "#db/driver.ts";
import { appliedMigrations } from "#db/migrate.ts";
import { readBacklogs } from "./jobs.ts";
import { type Header, listTables, MAY_IDLE } from "./tables.ts";

const PAGE = 500;

/** Writes every table, as of one moment, to a new file that only its owner can read. Answers how many rows. */
export async function exportTo(sql: Driver, file: string): Promise<number> {
  if (existsSync(file)) throw new Fault("conflict", `${file} exists. Name a new file.`);
  const partial = `${file}.${process.pid}.partial`;
  const gzip = createGzip();
  const written = pipeline(gzip, createWriteStream(partial, { mode: 0o600, flags: "wx", flush: true })).catch(
    (error) => {
      throw new Fault("invalid", `Cannot write ${file}: ${messageOf(error)}`);
    },
  );
  async function write(line: unknown): Promise<void> {
    writeLine(gzip, line);
    if (gzip.writableNeedDrain || gzip.destroyed)
      await Promise.race([once(gzip, "drain").catch(() => written), written]);
  }

  let count = 0;
  const read = sql.transaction(async (tx) => {
    await tx.script(
      `SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; ${MAY_IDLE}; SET LOCAL datestyle = ISO`,
    );
    const migrations = await appliedMigrations(tx);
    await write({ switchboardBackup: 1, migrations, backlogs: await readBacklogs(tx) } satisfies Header);
    for (const { name, hasBytes } of await listTables(tx)) {
      await write({ table: name });
      // PostgreSQL's own text for a row is exact for every type, which JSON is not.
      await tx.script(`DECLARE backup NO SCROLL CURSOR FOR SELECT whole_row::text AS row FROM ${name} AS whole_row`);
      const next = (): Promise<{ row: string }[]> => tx.query(`FETCH ${hasBytes ? 1 : PAGE} FROM backup`);
      for (let rows = await next(); rows.length > 0; rows = await next()) {
        for (const { row } of rows) await write(row);
        count += rows.length;
      }
      await tx.script("CLOSE backup");
    }
  });
  try {
    await Promise.all([written, read.finally(() => gzip.end())]);
    await rename(partial, file);
    return count;
  } finally {
    await rm(partial, { force: true }).catch(() => {});
  }
}
