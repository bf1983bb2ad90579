import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ROOT } from "#e2e/support/files.ts";
import { MODEL_KEY } from "#e2e/support/model.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bash, edit } from "#features/demo/scripted/script.ts";
import { openEmbedded } from "#platform/db/embedded/open.ts";

let world;

beforeAll(async () => {
  world = await startWorld({ env: { LOG_LEVEL: "info" } });
});
afterAll(() => world?.stop());

test("compare runs each cell in its own workspace, and checks what it left", async () => {
  const fix = (request) =>
    request.wire === "openai-chat" ? edit("src/sum.js", "a - b", "a + b") : bash("git push origin main");
  const { text } = world.model.script(fix, "Done.");
  const cells = ["--cell", "pi:messages/m", "--cell", "opencode:chat/m"];
  const { code, stdout, stderr } = await world.server.cli([
    "compare",
    text,
    "--repo",
    "app",
    ...cells,
    "--repeat",
    "2",
    "--check",
    "node check.mjs | grep passed",
    "--json",
  ]);
  expect(code).toBe(0);
  expect(stderr).toContain("[4/4]");
  const failed = { passed: false, refusals: 1, steps: 2, run: { harness: "pi" } };
  // The third step answers the reminder that the edit is not committed.
  const passed = { passed: true, refusals: 0, steps: 3, run: { harness: "opencode" } };
  expect(JSON.parse(stdout).cells).toMatchObject([
    { id: "pi:m", trials: [failed, failed] },
    { id: "opencode:m", trials: [passed, passed] },
  ]);
  const member = await world.server.addUser("member");
  await expect(member.call("comparisons.get", { id: JSON.parse(stdout).id })).rejects.toMatchObject({ status: 404 });
});

test.each([
  [["pi:chat/m", "codex:chat/m"], "codex is not a harness"],
  [["pi:chat/m", "opencode:nobody/m"], "nobody is not a provider"],
  [["pi:chat/m", "pi:messages/m"], "two cells would both be named pi:m"],
  [["pi"], "expected harness:provider/model"],
])("compare starts nothing for the cells %j", async (cell, message) => {
  const before = await world.admin.call("runs.list");
  await expect(world.admin.call("compare", { text: "Hello", cell })).rejects.toThrow(message);
  expect((await world.admin.call("runs.list")).runs).toHaveLength(before.runs.length);
});

test("metrics count the runs, for those with the grant", async () => {
  await world.play({ channel: "opencode" }, "Hello.");
  expect(await (await world.admin.request("/metrics")).text()).toMatch(
    /^switchboard_runs\{status="succeeded",harness="opencode"\} [1-9]/m,
  );
  const reader = await world.server.addUser("reader");
  expect((await reader.request("/metrics")).status).toBe(403);
  await world.admin.call("users.grant", { name: "reader", grants: ["metrics:read"] });
  expect((await reader.request("/metrics")).status).toBe(200);
  expect((await fetch(`${world.server.url}/metrics`)).status).toBe(401);
});

test("the log is JSON, with no key, token or request in it", async () => {
  const { run } = await world.play({}, "A private reply.");
  await expect.poll(() => world.server.output).toContain(run.id);
  const line = world.server.output.split("\n").find((text) => text.includes(run.id));
  expect(JSON.parse(line)).toMatchObject({ msg: "run ended", status: "succeeded" });
  for (const secret of [MODEL_KEY, world.server.token, run.request, run.reply])
    expect(world.server.output).not.toContain(secret);
});

test("old threads stay until retention is set, and then only those go whose every run is old", async () => {
  const { server, admin } = world;
  const old = (await world.play({ repo: "app" }, bash("echo x > new.txt"), "Old.")).run;
  const revived = (await world.play({}, "Old too.")).run;
  await world.play({ thread: revived.thread }, "Recent.");
  const { id: comparison } = await admin.call("compare", { text: world.model.script("Hi.").text, cell: ["pi:chat/m"] });
  const [{ id: trial }] = (await admin.call("runs.list")).runs;
  await admin.ended(trial);
  await server.stop();
  const db = await openEmbedded(join(server.home, "database"), ROOT);
  await db.query(`UPDATE runs SET "endedAt" = now() - interval '40 days' WHERE id = ANY($1)`, [
    [old.id, revived.id, trial],
  ]);
  await db.query(`UPDATE threads SET "updatedAt" = now() - interval '40 days'`);
  await db.query(`UPDATE comparisons SET "createdAt" = now() - interval '40 days'`);
  for (const { thread } of [old, revived]) {
    await db.query(`INSERT INTO slack_threads (channel, ts, "threadId") VALUES ('C1', $1, $1)`, [thread]);
    await db.query(
      `INSERT INTO chat_commands (id, "userId", chat, text, reply, "createdAt")
      SELECT $1, id, $1, 'help', '[]', now() - interval '40 days' FROM users LIMIT 1`,
      [thread],
    );
  }
  await db.close();

  expect((await server.cli(["runs", "get", old.id])).code).toBe(0);
  server.writeConfig({ ...world.config, retention: { threadDays: 30 } });
  await server.start();
  await expect.poll(async () => (await admin.post("runs.get", { id: old.id })).status).toBe(404);
  expect((await admin.call("runs.get", { id: revived.id })).reply).toBe("Old too.");
  await expect.poll(async () => (await admin.post("comparisons.get", { id: comparison })).status).toBe(404);

  await server.stop();
  const after = await openEmbedded(join(server.home, "database"), ROOT);
  const left = await after.query(`SELECT chat FROM chat_commands UNION ALL SELECT "threadId" FROM slack_threads`);
  await after.close();
  expect(left).toEqual([{ chat: revived.thread }, { chat: revived.thread }]);
});
