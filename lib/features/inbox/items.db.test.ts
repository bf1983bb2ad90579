import { expect, test } from "vitest";
import { emptyDatabase } from "#e2e/support/database.ts";
import { listArrivals } from "./arrivals.ts";
import { listInbox } from "./items.ts";

test("a pull request is in its requester's inbox only while it is ready, and a guest sees no private title", async () => {
  const db = await emptyDatabase();
  const actorOf = (id) => ({
    id,
    name: id,
    admin: false,
    grants: [],
    repos: { read: ["app"], inChannels: [], hidden: [] },
  });
  await db.user.createMany({ data: ["ann", "bob"].map((id) => ({ id, name: id })) });
  await db.channel.create({ data: { id: "dev", name: "dev", private: false } });
  await db.thread.create({ data: { id: "thread", repo: "app" } });
  const settings = {
    agent: "coding",
    harness: "pi",
    harnessScope: "defaults",
    model: "p/m",
    mode: "default",
    preset: {},
  };
  const place = { threadId: "thread", history: "thread", repo: "app", channelId: "dev", surface: "web" };
  const run = { id: "run_1", requesterId: "ann", request: "Fix it", status: "succeeded", endedAt: new Date() };
  await db.run.create({ data: { ...settings, ...place, ...run } });
  const pull = { repo: "app", number: 7, threadId: "thread", runId: "run_1", url: "https://git.test/7", title: "Fix" };
  await db.pullRequest.create({ data: { ...pull, branch: "fix", base: "main", head: "a" } });
  async function inboxAfter(data, name = "ann") {
    await db.pullRequest.updateMany({ data });
    return listInbox(db, actorOf(name));
  }

  expect(await inboxAfter({ checks: "running" })).toEqual([]);
  const [item] = await inboxAfter({ checks: "passed" });
  expect(item).toMatchObject({ kind: "pull", href: pull.url, text: "app #7: Fix. Its checks passed." });
  expect(await listArrivals({ db }, new Date())).toMatchObject([{ id: item.id, people: ["ann"] }]);
  expect(await listInbox(db, actorOf("bob"))).toEqual([]);
  await db.inboxDismissal.create({ data: { userId: "ann", item: item.id, runId: "run_1" } });
  expect(await listInbox(db, actorOf("ann"))).toEqual([]);
  expect(await inboxAfter({ head: "b" })).toHaveLength(1);
  expect(await inboxAfter({ state: "merged" })).toEqual([]);

  // Bob has only commented on the pull request, so he may read the title only while he can see Ann's request.
  await db.thread.update({ where: { id: "thread" }, data: { title: "Prepare the layoffs" } });
  const guest = { id: "run_2", requesterId: "bob", request: "Why this?", status: "failed", audience: "forge" };
  await db.run.create({ data: { ...settings, ...place, ...run, ...guest } });
  expect(await listInbox(db, actorOf("bob"))).toMatchObject([{ title: "Prepare the layoffs" }]);
  await db.run.updateMany({ data: { channelId: null } });
  expect(await listInbox(db, actorOf("bob"))).toMatchObject([{ title: "Why this?" }]);
});
