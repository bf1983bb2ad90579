import fs from "node:fs";
import { PGlite } from "@electric-sql/pglite";

const WASI_EIO = 29;

interface Internals {
  Module: { NODEFS: { stream_ops: { fsync?: (stream: { nfd: number }) => number } } };
}

/** PGlite starts with fsync off, and its file system ignores the call. Both must change for a commit to outlast a power cut. */
export async function openDurably(folder: string): Promise<PGlite> {
  const startParams = [...PGlite.defaultStartParams.filter((word) => word !== "-F"), "-c", "wal_sync_method=fsync"];
  const lite = await PGlite.create(folder, { startParams });
  (lite as unknown as Internals).Module.NODEFS.stream_ops.fsync = ({ nfd }) => {
    try {
      // Like PostgreSQL's own default, this leaves out the file's times, which would wait on other writes to the disk.
      fs.fdatasyncSync(nfd);
      return 0;
    } catch {
      // PGlite would swallow an exception. Told of the failure, PostgreSQL panics, as it must.
      return WASI_EIO;
    }
  };
  return lite;
}
