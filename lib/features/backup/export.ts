import { once } from "node:events";
import { createWriteStream, existsSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { constants, createGzip } from "node:zlib";
import { AppError, messageOf } from "#core/errors.ts";
import { toLine } from "#core/json-lines.ts";
import type { Driver, ScriptSql } from "#platform/db/driver.ts";
import { appliedMigrations, type Migration } from "#platform/db/migrate.ts";
import type { Header, Line } from "./file.ts";
import { readBacklogs } from "./jobs.ts";
import { partialNameFor } from "./partial.ts";
import { DISABLE_IDLE_TIMEOUT, listTables } from "./tables.ts";

const PAGE = 500;
/** A larger row, such as a checkpoint or a turn with an image, is fetched alone, so that a page fits in memory. */
const SMALL_ROW_BYTES = 65_536;
/**
 * Output is buffered to this size, because each write to gzip crosses threads and costs more than compressing a row.
 */
const WRITE_CHARACTERS = 262_144;

/** Yields a table's rows in PostgreSQL's text format, which unlike JSON is exact for every type. */
async function* readRows(tx: ScriptSql, table: string): AsyncGenerator<string> {
  const rows = `SELECT ctid::text AS place, whole_row::text AS row FROM ${table} AS whole_row`;
  await tx.script(`DECLARE backup NO SCROLL CURSOR FOR
    SELECT place, CASE WHEN octet_length(row) <= ${SMALL_ROW_BYTES} THEN row END AS row FROM (${rows} OFFSET 0) AS rows`);
  const next = (): Promise<{ place: string; row: string | null }[]> => tx.query(`FETCH ${PAGE} FROM backup`);
  for (let page = await next(); page.length > 0; page = await next()) {
    for (const { place, row } of page) {
      if (row !== null) yield row;
      else yield* (await tx.query<{ row: string }>(`${rows} WHERE ctid = $1::tid`, [place])).map((large) => large.row);
    }
  }
  await tx.script("CLOSE backup");
}

/** Writes a consistent snapshot of every table to a new file that only its owner can read. Returns the row count. */
export async function exportTo(
  sql: Driver,
  file: string,
  known: Migration[],
  partial: string = partialNameFor(file),
): Promise<number> {
  if (existsSync(file)) throw new AppError("conflict", `${file} exists. Name a new file.`);
  // The export blocks the embedded database, so speed matters more than size.
  const gzip = createGzip({ level: constants.Z_BEST_SPEED });
  const written = pipeline(gzip, createWriteStream(partial, { mode: 0o600, flags: "wx", flush: true })).catch(
    (error) => {
      throw new AppError("invalid", `Cannot write ${file}: ${messageOf(error)}`);
    },
  );
  let unwritten = "";
  async function write(line: Header | Line): Promise<void> {
    unwritten += toLine(line);
    if (unwritten.length < WRITE_CHARACTERS) return;
    gzip.write(unwritten);
    unwritten = "";
    if (gzip.writableNeedDrain || gzip.destroyed)
      await Promise.race([once(gzip, "drain").catch(() => written), written]);
  }

  let count = 0;
  const read = sql.transaction(async (tx) => {
    await tx.script(
      `SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY; ${DISABLE_IDLE_TIMEOUT}; SET LOCAL datestyle = ISO`,
    );
    const migrations = await appliedMigrations(tx);
    await write({ switchboardBackup: 1, migrations, backlogs: await readBacklogs(tx) });
    for (const { name } of await listTables(tx, known)) {
      await write({ table: name });
      for await (const row of readRows(tx, name)) {
        await write(row);
        count++;
      }
    }
  });
  try {
    await Promise.all([written, read.finally(() => gzip.end(unwritten))]);
    await rename(partial, file);
    return count;
  } finally {
    await rm(partial, { force: true }).catch(() => {});
  }
}
