import { expect, test } from "vitest";
import { emptyDatabase } from "#e2e/support/database.ts";
import { mayBeSecondPerson } from "./second-person.ts";

test("nobody who asked for a run, or wrote or answered anywhere in its thread, is its second person", async () => {
  const db = await emptyDatabase();
  const run = {
    ...{ threadId: "t", history: "t", requesterId: "ann", surface: "cli", request: "", preset: {} },
    ...{ agent: "general", harness: "pi", harnessScope: "user", model: "p/m", mode: "default" },
  };
  await db.user.create({ data: { id: "ann", name: "ann" } });
  await db.thread.create({ data: { id: "t" } });
  const parent = await db.run.create({ data: { ...run, id: "parent" } });
  const child = await db.run.create({ data: { ...run, id: "child", parentId: "parent" } });
  await db.run.create({ data: { ...run, id: "earlier", endedAt: new Date() } });
  await db.event.createMany({
    data: [
      { runId: "parent", data: { author: "bob", text: "Apply it." } },
      { runId: "child", data: { author: "cat", text: "Apply it." } },
      { runId: "earlier", data: { author: "fay", text: "Apply it when I say so." } },
    ].map((event) => ({ type: "message", seq: 1, ...event, at: new Date() })),
  });
  const decided = { runId: "earlier", step: "s", callId: "c", tool: "t", input: {}, rule: "", reason: "" };
  await db.approval.createMany({
    data: [
      { id: "a", kind: "question", decidedBy: "gus", note: "Apply it." },
      { id: "b", kind: "call", decidedBy: "dan" },
    ].map((approval) => ({ ...decided, ...approval, status: "allowed", expiresAt: new Date() })),
  });
  async function secondPeople(held) {
    const names = [];
    for (const name of ["ann", "bob", "cat", "dan", "fay", "gus"])
      if (await mayBeSecondPerson(db, { id: name, name, admin: true, grants: [] }, held)) names.push(name);
    return names;
  }

  expect(await secondPeople(parent)).toEqual(["dan"]);
  expect(await secondPeople(child)).toEqual(["dan"]);
  expect(await mayBeSecondPerson(db, { id: "eve", name: "eve", admin: false, grants: [] }, parent)).toBe(false);
});
