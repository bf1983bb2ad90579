import { expect, test } from "vitest";
import { releasedDatabase } from "#e2e/support/database.ts";
import { readMonthlySpend } from "./monthly-spend.ts";

test("after an upgrade, this month's ended runs and the live ones count, and last month's do not", async () => {
  const { db, upgrade } = await releasedDatabase();
  await db.exec(`
    INSERT INTO users (id, name) VALUES ('u', 'u');
    INSERT INTO threads (id, "updatedAt") VALUES ('t', now());
    INSERT INTO runs (id, status, "costUsd", "endedAt", "threadId", history, "requesterId", surface, request, agent, harness, "harnessScope", model, mode, preset)
    SELECT id, status::"RunStatus", usd, ended, 't', 't', 'u', 'cli', '', 'general', 'pi', 'user', 'p/m', 'default', '{}'
    FROM (VALUES ('old', 'succeeded', 1, now() - interval '32 days'), ('new', 'failed', 2, now()), ('live', 'waiting', 4, NULL))
      AS given(id, status, usd, ended)`);
  await upgrade();

  const sql = { queryPrepared: async (text, values) => (await db.query(text, values)).rows };
  expect(await readMonthlySpend(sql, ["deployment", "person:u", "person:other"], ["deployment"])).toMatchObject({
    spent: { deployment: 6, "person:u": 6 },
    stored: { deployment: null },
  });
});
