import { expect, test } from "vitest";
import { releasedDatabase } from "#e2e/support/database.ts";
import { appendIn } from "#platform/record/append.ts";
import { SPEND_BY_MODEL } from "./spend.ts";

const modelCall = (model, costUsd, more) => ({
  model,
  status: 200,
  ms: 1,
  usage: { input: 10, output: 1, cacheRead: 0, cacheWrite: 0 },
  costUsd,
  ...more,
});

test("spend is booked to the model that served it, in runs stored by 0.1.0 and in new ones", async () => {
  const { db, upgrade } = await releasedDatabase();
  await db.exec(`
    INSERT INTO users (id, name) VALUES ('u', 'u');
    INSERT INTO threads (id, "updatedAt") VALUES ('old', now()), ('new', now()), ('plain', now());
    INSERT INTO runs (id, "threadId", history, "requesterId", surface, request, agent, harness, "harnessScope", model, mode, preset)
    SELECT id, id, id, 'u', 'cli', '', 'general', 'pi', 'user', 'p/own', 'default', '{"fallbacks":["p/other"]}' FROM threads`);
  for (const [seq, call] of [modelCall("p/own", 1), modelCall("p/other", 2)].entries())
    await db.query(`INSERT INTO events ("runId", seq, type, at, data) VALUES ('old', $1, 'model_call', now(), $2)`, [
      seq,
      call,
    ]);
  await upgrade();

  const tx = { $queryRawUnsafe: async (sql, ...values) => (await db.query(sql, values)).rows };
  const record = (id, ...calls) =>
    appendIn(Object.create(tx, { publish: { value() {} } }), id, {
      events: calls.map((call) => ({ type: "model_call", ...call })),
    });
  await record("new", modelCall("p/own", 0, { status: 503 }), modelCall("p/other", null, { estimate: { usd: 4 } }));
  await record("plain", modelCall("p/own", 1, { partial: true, estimate: { usd: 1.5 } }), modelCall("p/own", 2));

  const spend = `SELECT "runId", model, "costUsd", "costIsFloor" FROM ${SPEND_BY_MODEL} AS spend ORDER BY 1, 2`;
  expect((await db.query(spend)).rows.map(Object.values)).toEqual([
    ["new", "p/other", 0, true],
    ["old", "p/other", 2, false],
    ["old", "p/own", 1, false],
    ["plain", "p/own", 3, true],
  ]);
  const estimates = await db.query(`SELECT "estimatedUsd" FROM runs ORDER BY id`);
  expect(estimates.rows.flatMap(Object.values)).toEqual([4, 0, 0.5]);
});
