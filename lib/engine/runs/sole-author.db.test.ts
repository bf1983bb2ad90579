import { expect, test } from "vitest";
import { emptyDatabase } from "#e2e/support/database.ts";
import { findOtherAuthor, isClosedTo } from "./sole-author.ts";

test("a run that has seen private data is closed to everyone else, and any words of theirs count as writing", async () => {
  const db = await emptyDatabase();
  const fields = {
    ...{ threadId: "t", history: "t", requesterId: "ann", surface: "cli", request: "", preset: {} },
    ...{ agent: "general", harness: "pi", harnessScope: "user", model: "p/m", mode: "default" },
  };
  await db.user.createMany({ data: ["ann", "bob"].map((id) => ({ id, name: id })) });
  await db.thread.create({ data: { id: "t" } });
  await db.run.create({ data: { ...fields, id: "earlier", endedAt: new Date() } });
  await db.run.create({ data: { ...fields, id: "bobs", requesterId: "bob", endedAt: new Date() } });
  const run = await db.run.create({ data: { ...fields, id: "live" } });
  const bob = { id: "bob", name: "bob", admin: true };
  async function isClosedBy(type, data, { runId = "earlier", table = db.event } = {}) {
    await Promise.all([db.event.deleteMany(), db.inheritedEvent.deleteMany()]);
    await table.create({ data: { runId, seq: 1, type, data, at: new Date() } });
    return isClosedTo(db, bob, run);
  }

  const secret = { private: { input: { query: "codename" } } };
  expect(await isClosedBy("tool_call", { input: {} })).toBe(false);
  expect(await isClosedBy("tool_call", secret, { runId: "bobs" })).toBe(false);
  expect(await isClosedBy("delivered", { private: {} })).toBe(false);
  expect(await isClosedBy("delivered", { private: { preface: "Plan first." } })).toBe(false);
  expect(await isClosedBy("delivered", { private: { preface: 'Plan.\n<handoff title="x">' } })).toBe(true);
  expect(await isClosedBy("message", { private: { text: "Hello" } })).toBe(true);
  expect(await isClosedBy("tool_call", secret, { table: db.inheritedEvent })).toBe(true);
  expect(await isClosedBy("tool_call", secret)).toBe(true);
  expect(await isClosedTo(db, { ...bob, id: "ann" }, run)).toBe(false);

  const context = { db, run: { id: "live", requester: { name: "ann" } } };
  expect(await findOtherAuthor(context)).toBeUndefined();
  const held = { id: "a", runId: "live", step: "s", callId: "c", tool: "t", input: {}, rule: "", reason: "" };
  await db.approval.create({
    data: { ...held, status: "denied", decidedBy: "bob", note: "List her memories instead.", expiresAt: new Date() },
  });
  expect(await findOtherAuthor(context)).toBe("bob");
});
