// A backup is gzipped JSON lines. After the header, each table has an object with its name and then one string per row.
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { z } from "zod";
import { AppError, messageOf } from "#core/errors.ts";
import { MIB } from "#core/http.ts";
import type { Backlog } from "./jobs.ts";

export interface Header {
  switchboardBackup: 1;
  migrations: string[];
  backlogs: Backlog[];
}

export type Line = { table: string } | string;

const jobs = z.array(z.object({ id: z.string(), data: z.custom<object>() }));
const header: z.ZodType<Header> = z.object({
  switchboardBackup: z.literal(1),
  migrations: z.array(z.string()),
  backlogs: z.array(z.object({ name: z.string(), options: z.looseObject({}), jobs })),
});

/** This is close to Node's maximum string length, and several times the size of the largest row. */
const MAX_LINE_BYTES = 500 * MIB;

/** Parses lines on demand. `readline` is unsuitable, because it buffers 1,024 lines and a row can be 64 MiB. */
async function* readJsonLines(file: string): AsyncGenerator<unknown> {
  let parts: Buffer[] = [];
  let size = 0;
  try {
    for await (let chunk of pipeline(createReadStream(file), createGunzip(), () => {})) {
      for (let end = chunk.indexOf(10); end !== -1; end = chunk.indexOf(10)) {
        const line = JSON.parse(Buffer.concat([...parts, chunk.subarray(0, end)]).toString());
        [parts, size, chunk] = [[], 0, chunk.subarray(end + 1)];
        yield line;
      }
      parts.push(chunk);
      size += chunk.length;
      if (size > MAX_LINE_BYTES) throw new Error(`a line is longer than ${MAX_LINE_BYTES / MIB} MiB`);
    }
    if (size > 0) throw new Error("its last line is cut short");
  } catch (error) {
    throw new AppError("invalid", `Cannot read ${file} as a backup: ${messageOf(error)}. Nothing was changed.`);
  }
}

export async function openBackup(file: string): Promise<Header & { lines: AsyncGenerator<Line | null> }> {
  const lines = readJsonLines(file);
  const { data } = header.safeParse((await lines.next()).value);
  if (data) return { ...data, lines: lines as AsyncGenerator<Line | null> };
  await lines.return(undefined);
  throw new AppError("invalid", `${file} is not a Switchboard backup.`);
}
