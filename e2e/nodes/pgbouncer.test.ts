import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { isDatabaseLost } from "#core/outage.ts";
import { ROOT } from "#e2e/support/files.ts";
import { startPgBouncer } from "#e2e/support/pgbouncer.ts";
import { query, startPostgres } from "#e2e/support/postgres.ts";
import { until } from "#e2e/support/server.ts";
import { closeDatabase, openDatabase } from "#platform/db/open.ts";
import { openPostgres } from "#platform/db/postgres.ts";

let postgres;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.stop());

async function pooler(options) {
  const started = await startPgBouncer(await postgres.createDatabase(), options);
  onTestFinished(started.stop);
  return started;
}

test("a node migrates, listens and fills its pool through PgBouncer's default pool", async () => {
  const { url } = await pooler();
  const node = await openDatabase({ root: ROOT, databaseUrl: url });
  onTestFinished(() => closeDatabase(node));
  expect(await node.db.run.count()).toBe(0);
  expect(await node.sql.query("SHOW idle_in_transaction_session_timeout")).toEqual([
    { idle_in_transaction_session_timeout: "15s" },
  ]);
  expect(await node.sql.peers.count()).toBe(0);
  await Promise.all(Array.from({ length: 40 }, () => node.sql.query("SELECT pg_sleep(0.05)")));
});

test.each([
  ["127.0.0.1", "", /add sslmode=verify-full/i, "sslmode=verify-full"],
  ["127.0.0.1", "?sslmode=require", /sslrootcert=/, "sslmode=require"],
  ["db.test", "?sslmode=verify-full&sslrootcert=CA", /sslmode=verify-ca/, "uselibpqcompat=true&sslmode=verify-ca"],
])(
  "with a private certificate for %s, %j fails with advice that works",
  async (certifiedAs, tried, advice, advised) => {
    const { url, authorityFile } = await pooler({ certifiedAs });
    await expect(openPostgres(url + tried.replace("CA", authorityFile))).rejects.toThrow(advice);
    await (await openPostgres(`${url}?${advised}&sslrootcert=${authorityFile}`)).close();
  },
);

test("a database that goes down behind PgBouncer counts as an outage", async () => {
  const sql = await openPostgres((await pooler()).url);
  onTestFinished(() => sql.close());
  const cut = sql.query("SELECT pg_sleep(60)").catch((error) => error);
  await until(
    async () => (await query(postgres.url, "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))[0],
  );
  await postgres.shutDown("SIGQUIT");
  expect(await cut).toSatisfy(isDatabaseLost);
});
