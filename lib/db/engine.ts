import fs from "node:fs";
import { dirname, join } from "node:path";
import { PGlite, protocol, type Transaction } from "@electric-sql/pglite";
import { Fault, messageOf } from "#core/errors.ts";
import { log } from "#core/log.ts";
import { serialByKey } from "#core/serial.ts";
import type { Driver } from "./driver.ts";

/** Recovery may have to write a new segment of the log, and a checkpoint. */
const ROOM_TO_OPEN = 32 * 1024 * 1024;

interface Internals {
  Module: {
    FS: { streams: ({ nfd?: number } | null)[] };
    NODEFS: { stream_ops: { fsync?: (stream: { nfd?: number }) => number } };
  };
}

export type Engine = Pick<PGlite, "query" | "exec" | "transaction" | "close"> & Pick<Driver, "countPrepared">;

const prepared = new WeakMap<PGlite, Map<string, string>>();

/** PGlite's own `query` plans its statement anew each time, which is three quarters of the cost of a small write. */
async function countPrepared(lite: PGlite, text: string, values: (string | number | null)[]): Promise<number> {
  const { parse, bind, execute, sync } = protocol.serialize;
  const names = prepared.get(lite) ?? new Map<string, string>();
  const statement = names.get(text) ?? `prepared${names.size}`;
  if (!names.has(text)) {
    await lite.execProtocol(Buffer.concat([parse({ name: statement, text }), sync()]));
    prepared.set(lite, names.set(text, statement));
  }
  const bound = bind({ statement, values: values.map((value) => value?.toString() ?? null) });
  const { messages } = await lite.execProtocol(Buffer.concat([bound, execute(), sync()]));
  return messages.filter(({ name }) => name === "dataRow").length;
}

function requireRoom(folder: string): void {
  const { bavail, bsize } = fs.statfsSync(dirname(folder));
  if (bavail * bsize < ROOM_TO_OPEN) throw new Error(`ENOSPC: no room to open the database in ${folder}`);
}

/** PGlite starts with fsync off, and its file system ignores the call. Both must change for a commit to outlast a power cut. */
async function openDurably(folder: string): Promise<PGlite> {
  requireRoom(folder);
  const startParams = [...PGlite.defaultStartParams.filter((word) => word !== "-F"), "-c", "wal_sync_method=fsync"];
  const lite = await PGlite.create(folder, { startParams }).catch((error) => {
    const stamp = join(folder, "PG_VERSION");
    if (!fs.existsSync(stamp)) throw error;
    throw new Fault(
      "setup",
      `Cannot open the database in ${folder}, which PostgreSQL ${fs.readFileSync(stamp, "utf8").trim()} wrote: ${messageOf(error)}. If an older Switchboard made it, run \`backup export\` with that one, move the folder away, and run \`backup import\` with this one.`,
    );
  });
  (lite as unknown as Internals).Module.NODEFS.stream_ops.fsync = ({ nfd }) => {
    if (nfd !== undefined) fs.fsyncSync(nfd);
    return 0;
  };
  return lite;
}

function isCrash(error: unknown): boolean {
  const { severity, name } = Object(error);
  return severity === "PANIC" || severity === "FATAL" || name === "RuntimeError" || name === "ExitStatus";
}

/**
 * PGlite, with the restart after a crash that PostgreSQL's own supervisor would give it. Left to itself it goes
 * on after a panic, such as that of a full disk, with its memory in no state to be trusted.
 */
export async function openEngine(folder: string): Promise<Engine> {
  let lite: PGlite | undefined = await openDurably(folder);
  let crashed: PGlite | undefined;
  const inTurn = serialByKey();

  function notice(error: unknown): never {
    if (!isCrash(error)) throw error;
    log.error(`the embedded database crashed: ${messageOf(error)}`);
    [crashed, lite] = [lite ?? crashed, undefined];
    requireRoom(folder);
    throw new Error("the database system is recovering from a crash");
  }

  function use<Result>(work: (lite: PGlite) => Promise<Result>): Promise<Result> {
    return inTurn("all", async () => {
      // Its files are closed behind its back: a clean shutdown would write its memory out.
      for (const stream of (crashed as unknown as Internals | undefined)?.Module.FS.streams ?? [])
        if (stream?.nfd !== undefined) fs.closeSync(stream.nfd);
      crashed = undefined;
      lite ??= await openDurably(folder);
      return work(lite).catch(notice);
    });
  }

  const watched = (tx: Transaction): Transaction =>
    Object.create(tx, {
      query: { value: (...args: Parameters<Transaction["query"]>) => tx.query(...args).catch(notice) },
    });

  return {
    query: (...args) => use((open) => open.query(...args)),
    countPrepared: (text, values) => use((open) => countPrepared(open, text, values)),
    exec: (...args) => use((open) => open.exec(...args)),
    transaction: (work) => use((open) => open.transaction((tx) => work(watched(tx)))),
    close: () => inTurn("all", async () => lite?.close()),
  };
}
