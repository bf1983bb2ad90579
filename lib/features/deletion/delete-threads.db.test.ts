import { expect, test } from "vitest";
import { emptyDatabase } from "#e2e/support/database.ts";
import { SPEND_BY_MODEL } from "#engine/runs/spend.ts";
import { deleteThreadKeepingFigures } from "./delete-threads.ts";

test("a deleted thread keeps its spend by model, but not its images, child runs' text or comparison", async () => {
  const db = await emptyDatabase();
  const run = {
    ...{ threadId: "t", history: "t", requesterId: "u", surface: "cli", request: "secret", reply: "secret" },
    ...{ agent: "general", harness: "pi", harnessScope: "user", model: "p/own", mode: "default", preset: {} },
  };
  const usage = { input: 1, output: 1, cacheRead: 0, cacheWrite: 0 };
  await db.user.create({ data: { id: "u", name: "u" } });
  await db.thread.create({ data: { id: "t" } });
  await db.run.create({ data: { ...run, id: "parent", costUsd: 3, usedFallback: true } });
  await db.run.create({ data: { ...run, id: "child", parentId: "parent", costUsd: 4 } });
  await db.attachment.create({ data: { id: "a", name: "a.png", mime: "image/png", bytes: new Uint8Array(1) } });
  await db.comparison.create({
    data: { id: "c", userId: "u", request: "secret", trials: { create: { runId: "parent", cell: "pi" } } },
  });
  await db.event.createMany({
    data: [
      { type: "message", data: { text: "secret", attachments: [{ id: "a" }] } },
      { type: "model_call", data: { model: "p/own", status: 200, usage, costUsd: 1 } },
      { type: "model_call", data: { model: "p/other", status: 200, usage, costUsd: 2 } },
    ].map((event, seq) => ({ ...event, runId: "parent", seq, at: new Date() })),
  });
  const spend = () => db.$queryRawUnsafe(`SELECT * FROM ${SPEND_BY_MODEL} AS spend ORDER BY 1, 2`);
  const before = await spend();

  await db.$transaction((tx) => deleteThreadKeepingFigures(tx, "t"));
  expect(before).toHaveLength(3);
  expect(await spend()).toEqual(before);
  expect(JSON.stringify(await db.run.findMany({ include: { events: true } }))).not.toContain("secret");
  expect([await db.attachment.count(), await db.comparison.count()]).toEqual([0, 0]);
});
