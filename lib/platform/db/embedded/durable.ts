import fs from "node:fs";
import { PGlite } from "@electric-sql/pglite";

const WASI_EIO = 29;

const SETTINGS = [
  "wal_sync_method=fsync",
  // WebAssembly takes all of this at the start and never gives it back. The system's file cache holds the other pages.
  "shared_buffers=16MB",
  "wal_buffers=1MB",
];

interface Internals {
  Module: { NODEFS: { stream_ops: { fsync?: (stream: { nfd: number }) => number } } };
}

/**
 * Opens PGlite so that commits survive a power cut. By default it turns fsync off and its file system ignores the call.
 */
export async function openDurably(folder: string): Promise<PGlite> {
  const startParams = [
    ...PGlite.defaultStartParams.filter((param) => param !== "-F"),
    ...SETTINGS.flatMap((setting) => ["-c", setting]),
  ];
  const lite = await PGlite.create(folder, { startParams });
  (lite as unknown as Internals).Module.NODEFS.stream_ops.fsync = ({ nfd }) => {
    try {
      // Like PostgreSQL's default, this skips file timestamps, because syncing them waits on other disk writes.
      fs.fdatasyncSync(nfd);
      return 0;
    } catch {
      // PGlite would swallow an exception. An error code makes PostgreSQL panic, as it must after a failed sync.
      return WASI_EIO;
    }
  };
  return lite;
}
