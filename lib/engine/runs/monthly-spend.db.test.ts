import { PGlite } from "@electric-sql/pglite";
import { expect, onTestFinished, test } from "vitest";
import { readMigrations } from "#platform/db/migrate.ts";
import { readMonthlySpend } from "./monthly-spend.ts";

test("after an upgrade, this month's ended runs and the live ones count, and last month's do not", async () => {
  const db = await PGlite.create();
  onTestFinished(() => db.close());
  const [first, ...later] = readMigrations("prisma/migrations");
  await db.exec(first.sql);
  await db.exec(`
    INSERT INTO users (id, name) VALUES ('u', 'u');
    INSERT INTO threads (id, "updatedAt") VALUES ('t', now());
    INSERT INTO runs (id, status, "costUsd", "endedAt", "threadId", history, "requesterId", surface, request, agent, harness, "harnessScope", model, mode, preset)
    SELECT id, status::"RunStatus", usd, ended, 't', 't', 'u', 'cli', '', 'general', 'pi', 'user', 'p/m', 'default', '{}'
    FROM (VALUES ('old', 'succeeded', 1, now() - interval '32 days'), ('new', 'failed', 2, now()), ('live', 'waiting', 4, NULL))
      AS given(id, status, usd, ended)`);
  for (const { sql } of later) await db.exec(sql);

  const sql = { queryPrepared: async (text, values) => (await db.query(text, values)).rows };
  expect(await readMonthlySpend(sql, ["deployment", "person:u", "person:other"], ["deployment"])).toMatchObject({
    spent: { deployment: 6, "person:u": 6 },
    stored: { deployment: null },
  });
});
