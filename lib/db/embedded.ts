import fs from "node:fs";
import { PGlite } from "@electric-sql/pglite";
import { fromPglite } from "pg-boss";
import { PrismaPGlite } from "pglite-prisma-adapter";
import { logged } from "#core/log.ts";
import type { Driver, Sql } from "./driver.ts";

/** PGlite has no autovacuum and no checkpointer. */
const VACUUM_EVERY_MS = 5 * 60_000;

interface Internals {
  Module: { NODEFS: { stream_ops: { fsync?: (stream: { nfd?: number }) => number } } };
}

/** PGlite starts with fsync off, and its file system ignores the call. Both must change for a commit to outlast a power cut. */
async function openDurably(folder: string): Promise<PGlite> {
  const startParams = [...PGlite.defaultStartParams.filter((word) => word !== "-F"), "-c", "wal_sync_method=fsync"];
  const lite = await PGlite.create(folder, { startParams });
  (lite as unknown as Internals).Module.NODEFS.stream_ops.fsync = ({ nfd }) => {
    if (nfd !== undefined) fs.fsyncSync(nfd);
    return 0;
  };
  return lite;
}

function sqlOn(client: Pick<PGlite, "query">): Sql {
  return { query: async <Row>(text: string, values?: unknown[]) => (await client.query<Row>(text, values)).rows };
}

export async function openEmbedded(folder: string): Promise<Driver> {
  const lite = await openDurably(folder);
  const vacuum = setInterval(() => {
    lite
      .exec("VACUUM ANALYZE")
      .then(() => lite.exec("CHECKPOINT"))
      .catch(logged("vacuum failed"));
  }, VACUUM_EVERY_MS).unref();

  return {
    ...sqlOn(lite),
    kind: "embedded",
    adapter: new PrismaPGlite(lite),
    queueOptions: { db: fromPglite(lite), backend: "pglite" },
    transaction: (work) => lite.transaction((tx) => work({ ...sqlOn(tx), script: (text) => tx.exec(text) })),
    async close() {
      clearInterval(vacuum);
      await lite.close();
    },
  };
}
