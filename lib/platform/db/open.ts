import { join } from "node:path";
import { PgBoss } from "pg-boss";
import type { Env } from "#core/env.ts";
import { log } from "#core/log.ts";
import { withAdvisoryLock } from "./advisory-lock.ts";
import { type Bus, openBus } from "./bus.ts";
import type { Db, Driver } from "./driver.ts";
import { openEmbedded } from "./embedded/open.ts";
import { PrismaClient } from "./generated/client.ts";
import { migrate, readMigrations } from "./migrate.ts";
import { openPostgres } from "./postgres.ts";

export interface Database {
  db: Db;
  /** Plain SQL, for the few statements that Prisma cannot express or runs too slowly. */
  sql: Driver;
  queue: PgBoss;
  bus: Bus;
  /** Aborted when the node begins to stop. After that, nothing waits for an unreachable database. */
  stopping: AbortController;
}

export async function openDatabase(env: Pick<Env, "root" | "home" | "databaseUrl">, alone = false): Promise<Database> {
  const sql = env.databaseUrl
    ? await openPostgres(env.databaseUrl)
    : await openEmbedded(join(env.home, "database"), env.root);
  await migrate(sql, readMigrations(join(env.root, "prisma/migrations")));

  const queue = new PgBoss({
    ...sql.queueOptions,
    // On PostgreSQL the run worker supervises the queue itself, so that it can pause after an outage.
    supervise: !alone && sql.kind === "embedded",
    schedule: !alone,
    superviseIntervalSeconds: 15,
    // This sets how soon a dead node's runs are noticed.
    monitorIntervalSeconds: sql.kind === "embedded" ? 15 : 1,
  });
  queue.on("error", (error) => log.warn({ err: error }, "queue error"));
  // pg-boss creates its schema on the first start, and fails if another node is doing so too.
  await withAdvisoryLock(sql, "queue start", () => queue.start());

  // The embedded database has one connection, so a transaction may wait its turn behind many others.
  const db = new PrismaClient({ adapter: sql.adapter, transactionOptions: { maxWait: 60_000, timeout: 60_000 } });
  return { db, sql, queue, bus: await openBus(sql), stopping: new AbortController() };
}

export async function closeDatabase({ db, sql, queue }: Database): Promise<void> {
  await queue.stop({ graceful: false });
  await db.$disconnect();
  await sql.close();
}
