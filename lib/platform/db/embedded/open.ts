import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { builtPath } from "#core/env.ts";
import { AppError, messageOf } from "#core/errors.ts";
import { logError } from "#core/log.ts";
import { isDiskFull } from "#core/outage.ts";
import type { Driver } from "../driver.ts";
import { openPool } from "../pool.ts";
import { Engine } from "./engine.ts";
import { withGroupCommit } from "./group-commit.ts";

/** PGlite has no autovacuum and no checkpointer. */
const VACUUM_EVERY_MS = 5 * 60_000;

function cannotOpen(folder: string, error: unknown): unknown {
  const stamp = join(folder, "PG_VERSION");
  if (!existsSync(stamp) || isDiskFull(error)) return error;
  return new AppError(
    "setup",
    `Cannot open the database in ${folder}, which PostgreSQL ${readFileSync(stamp, "utf8").trim()} wrote: ${messageOf(error)}. If an older Switchboard made it, run \`backup export\` with that one, move the folder away, and run \`backup import\` with this one.`,
  );
}

/** `root` is where Switchboard is installed. */
export async function openEmbedded(folder: string, root: string): Promise<Driver> {
  const engine = new Engine(builtPath(root, "database.js"), folder);
  // PGlite is one session, so queries and transactions take turns.
  const pool = await openPool({
    user: "postgres",
    database: "postgres",
    // `pg` would otherwise take these from the environment.
    ssl: false,
    sslnegotiation: "postgres",
    max: 1,
    idleTimeoutMillis: 0,
    stream: () => engine.connection(),
  }).catch((error) => {
    throw cannotOpen(folder, error);
  });
  const vacuum = setInterval(() => {
    pool
      .query("VACUUM ANALYZE")
      .then(() => pool.query("CHECKPOINT"))
      .catch(logError("vacuum failed"));
  }, VACUUM_EVERY_MS).unref();

  const countPrepared = withGroupCommit(pool);
  return {
    ...pool,
    kind: "embedded",
    countPrepared,
    queueOptions: { ...pool.queueOptions, backend: "pglite" },
    async close() {
      clearInterval(vacuum);
      // Closing the pool drops waiting queries, so queue one last query and wait for it first.
      await countPrepared("SELECT 1", []).catch(() => {});
      await pool.close();
      await engine.close();
    },
  };
}
