import { expect, test } from "vitest";
import { emptyDatabase } from "#e2e/support/database.ts";
import { findStoredDiff } from "./changes.ts";

test("a ship run from 0.1.0 has its coders' diffs, and not that of a child with a checkout of its own", async () => {
  const db = await emptyDatabase();
  await db.user.create({ data: { id: "ann", name: "ann" } });
  await db.thread.create({ data: { id: "thread" } });
  const settings = {
    agent: "coding",
    harness: "pi",
    harnessScope: "defaults",
    model: "p/m",
    mode: "default",
    preset: {},
  };
  const ended = { threadId: "thread", surface: "web", requesterId: "ann", request: "Fix it", endedAt: new Date() };
  const run = { ...settings, ...ended, status: "succeeded" };
  await db.run.create({ data: { ...run, id: "run_1", history: "thread" } });
  for (const [id, history] of Object.entries({ run_2: "thread", run_3: "run_3", run_4: "thread" })) {
    await db.run.create({ data: { ...run, id, history, parentId: "run_1" } });
    await db.runDiff.create({ data: { runId: id, diff: `+${id}\n`, truncated: false } });
  }
  expect(await findStoredDiff(db, "run_1", "run")).toEqual({ diff: "+run_2\n+run_4\n", truncated: false });
  await expect(findStoredDiff(db, "run_1", "branch")).rejects.toThrow("from before history was kept");
});
