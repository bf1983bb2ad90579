import { expect, test } from "vitest";
import { emptyDatabase } from "#e2e/support/database.ts";
import { NO_REPOS } from "#platform/access/repo-rights.ts";
import { replay } from "./commands.ts";

test("a replay neither lists nor counts the calls of a private channel or a hidden repo", async () => {
  const db = await emptyDatabase();
  await db.user.createMany({ data: ["ann", "member"].map((name) => ({ id: name, name })) });
  await db.repo.create({ data: { name: "vault", url: "/vault.git" } });
  await db.channel.create({ data: { id: "general", name: "general" } });
  await db.channel.create({
    data: { id: "deals", name: "deals", private: true, members: { create: { userId: "member" } } },
  });
  const places = {
    open: { channelId: "general" },
    private: { channelId: "deals" },
    hidden: { channelId: "general", repo: "vault" },
  };
  for (const [id, place] of Object.entries(places)) {
    await db.thread.create({ data: { id, ...place } });
    const data = { tool: "bash", input: { command: `echo ${id}` }, decision: "allow", rule: "default" };
    await db.run.create({
      data: {
        ...{ id, threadId: id, history: id, requesterId: "ann", surface: "cli", request: "", ...place },
        ...{ agent: "coding", harness: "pi", harnessScope: "user", model: "p/m", mode: "default" },
        preset: { base: "coding", identity: "write", instructions: "" },
        events: { create: { seq: 1, type: "tool_call", at: new Date(), data } },
      },
    });
  }
  const barred = { ...NO_REPOS, admitted: true, hidden: [{ name: "vault" }] };
  const replayAs = (actor, repo) =>
    replay.run(
      { db, config: { current: { repos: {} } }, actor: { admin: false, grants: [], repos: barred, ...actor } },
      { permission: { bash: "ask" }, limit: 10, repo },
    );
  async function seenBy(actor) {
    const { changed, calls } = await replayAs(actor);
    expect(calls).toBe(changed.length);
    return changed.map(({ run }) => run).sort();
  }

  expect(await seenBy({ id: "outside" })).toEqual(["open"]);
  expect(await seenBy({ id: "member" })).toEqual(["open", "private"]);
  expect(await seenBy({ id: "reader", repos: { ...barred, read: ["vault"], hidden: [] } })).toEqual(["hidden", "open"]);
  expect(await seenBy({ id: "boss", admin: true })).toEqual(["hidden", "open", "private"]);

  const refusalFor = (repo) => replayAs({ id: "outside" }, repo).catch(({ message }) => message.replace(repo, "it"));
  expect(await refusalFor("vault")).toContain("not a repo");
  expect(await refusalFor("vault")).toBe(await refusalFor("nowhere"));
});
