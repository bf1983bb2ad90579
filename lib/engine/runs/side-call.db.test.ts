import { expect, onTestFinished, test } from "vitest";
import { emptyDatabase } from "#e2e/support/database.ts";
import { findModel } from "#engine/models/providers.ts";
import { startScriptedModel } from "#features/demo/scripted/server.ts";
import { readMonthlySpend } from "./monthly-spend.ts";
import { makeSideCall } from "./side-call.ts";

test("a side call is charged before it is sent, and is made only if it fits in every budget", async () => {
  const db = await emptyDatabase();
  const sql = { queryPrepared: (text, values) => db.$queryRawUnsafe(text, ...values) };
  const spent = async () => (await readMonthlySpend(sql, ["deployment"])).spent.deployment;
  const replies = [
    { error: { status: 400, message: "no such model" } },
    { text: "Done", usage: { input: 0, output: 500 } },
  ];
  const spentMeanwhile = [];
  const server = await startScriptedModel(async () => {
    spentMeanwhile.push(await spent());
    return replies.shift();
  });
  onTestFinished(server.close);
  const own = { wire: "openai-chat", baseUrl: server.url, models: { m: { price: { input: 0, output: 1000 } } } };
  const budgets = { deployment: { monthUsd: 2.5 }, people: {}, groups: {}, channels: {} };
  const current = { providers: { own }, variables: {}, limits: {}, budgets };
  await db.budget.deleteMany();
  await db.user.create({ data: { id: "ann", name: "ann" } });
  await db.thread.create({ data: { id: "t" } });
  const run = await db.run.create({
    data: {
      ...{ id: "r", threadId: "t", history: "t", requesterId: "ann", surface: "cli", request: "", preset: {} },
      ...{ agent: "general", harness: "pi", harnessScope: "user", model: "own/m", mode: "default", groups: [] },
      ...{ status: "succeeded", endedAt: new Date() },
    },
    include: { requester: true, channel: true },
  });
  const ask = () => makeSideCall({ db, sql, config: { current } }, run, findModel(current, "own/m"), "Hello");

  await expect(ask()).rejects.toThrow("no such model");
  expect(await spent()).toBe(0);
  expect(await ask()).toBe("Done");
  expect(await spent()).toBeCloseTo(0.5, 8);
  expect(await db.run.findFirst()).toMatchObject({ costUsd: 0.5, estimatedUsd: 0 });
  await expect(ask()).rejects.toThrow("more than is left");
  expect(spentMeanwhile).toEqual([expect.closeTo(2.048, 8), expect.closeTo(2.048, 8)]);
});
