import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { HARNESSES } from "#core/constants.ts";
import { ROOT } from "#e2e/support/files.ts";
import { query, startPostgres } from "#e2e/support/postgres.ts";
import { Switchboard } from "#e2e/support/server.ts";
import { createRunQueue } from "#engine/runs/queue/queue.ts";
import { loadSessionSecret } from "#platform/access/sessions.ts";
import { firstAdmin } from "#platform/access/users.ts";
import { closeDatabase, openDatabase } from "#platform/db/open.ts";

let postgres;
beforeAll(async () => {
  postgres = await startPostgres();
});
afterAll(() => postgres?.stop());

test("two nodes that start together on an empty database both start, and play one demo", async () => {
  const url = await postgres.createDatabase();
  const nodes = [1, 2].map(() => new Switchboard({ env: { DATABASE_URL: url } }));
  onTestFinished(() => Promise.all(nodes.map((node) => node.stop())));
  await Promise.all(nodes.map((node) => node.start()));
  expect(await query(url, "SELECT id FROM runs")).toHaveLength(HARNESSES.length);
  expect(await query(url, "SELECT id FROM users")).toHaveLength(1);
});

// In one process, the nodes reach each step far closer together than real ones do.
test("each step of a first start can be taken by five nodes at once", async () => {
  const env = { root: ROOT, databaseUrl: await postgres.createDatabase() };
  const nodes = await Promise.all([1, 2, 3, 4, 5].map(() => openDatabase(env)));
  onTestFinished(() => Promise.all(nodes.map(closeDatabase)));
  const distinct = async (step) => new Set(await Promise.all(nodes.map(step))).size;
  expect(await distinct(({ db }) => loadSessionSecret(db))).toBe(1);
  expect(await distinct(async ({ db }) => (await firstAdmin(db)).id)).toBe(1);
  await Promise.all(nodes.map(createRunQueue));
  expect(await query(env.databaseUrl, "SELECT name FROM pgboss.queue WHERE name = 'runs'")).toHaveLength(1);
});
