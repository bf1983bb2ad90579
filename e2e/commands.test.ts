import { exec } from "node:child_process";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { commit, createRepo, git, ROOT, writeFiles } from "#e2e/support/files.ts";
import { heldStep } from "#e2e/support/runs.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bash } from "#features/demo/scripted/script.ts";

let world;
let member;

beforeAll(async () => {
  world = await startWorld();
  member = await world.server.addUser("member");
});
afterAll(() => world?.stop());

test.each(["/api/runs.list", "/api/cli", "/api/gate", "/api/model/v1/messages"])(
  "a stranger gets 401 from %s",
  async (path) => {
    const response = await world.server.as("sb_invented").request(path, { method: "POST", body: "{}" });
    expect(response.status).toBe(401);
    expect((await response.json()).error.code).toBe("unauthenticated");
  },
);

test("a person's token is no run's bearer", async () => {
  expect((await member.request("/api/gate", { method: "POST", body: "{}" })).status).toBe(401);
});

test("a run with no channel is its requester's and the admins' alone", async () => {
  const { run } = await world.play({}, "Private.");
  await expect(member.call("runs.get", { id: run.id })).rejects.toMatchObject({ status: 404 });
  await expect(member.ask({ text: "and?", thread: run.thread })).rejects.toMatchObject({ status: 404 });
  expect((await member.request(`/runs/${run.id}`)).status).toBe(404);
  expect((await fetch(run.url, { redirect: "manual" })).headers.get("location")).toBe("/login");
  expect(await (await world.admin.request(`/runs/${run.id}`)).text()).toContain("pi harness (defaults scope)");
});

test("a channel's harness loses to the requester's own, until that is cleared", async () => {
  const env = { SWITCHBOARD_URL: world.server.url, SWITCHBOARD_TOKEN: member.token };
  const cli = async (line) => (await world.server.cli(line.split(" "), { env })).stdout;
  await cli("config set me --harness.coding pi");
  expect(await cli("config show --channel opencode")).toContain(
    "Effective harness: coding pi (user), general opencode (channel)",
  );
  expect((await member.ask({ text: "config show" })).reply).toContain("*Effective harness:* coding `pi` (user)");
  await cli("config clear me");
  expect(await cli("config show --channel opencode")).toContain("coding opencode (channel)");
});

test("Unicode's line separator passes through the CLI as text", async () => {
  const { code, stdout } = await world.server.cli(["ask", world.model.script("One\u2028two").text]);
  expect([code, stdout.trim()]).toEqual([0, "One\u2028two"]);
});

test("the CLI keeps `-h` in a text, every character in JSON, and a diff's bytes in a pipe", async () => {
  const { text } = world.model.script(bash("printf 'a\\r\\n\\f\\n' > dos.txt; seq 50000 > many"), "a\u0085b\u001b[2J");
  const asked = await world.server.cli(["ask", "--json", "--repo", "app", text, "df", "-h"]);
  const { id, request, reply } = JSON.parse(asked.stdout);
  expect([request, reply]).toEqual([`${text} df -h`, "a\u0085b\u001b[2J"]);
  expect((await world.server.cli(["runs", "diff", id])).stdout).toContain("+a\r\n+\f\n");
  for (const before of [
    ["--repo", "app"],
    ["--text", "hi"],
  ])
    expect((await world.server.cli(["ask", ...before, "-h"])).stdout).toContain("--thread");
  expect((await world.server.cli(["runs", "stop", id, "-h"])).stdout).toContain("--mode");
  for (const before of ["--", "--no-wait", "--agent=general"]) {
    const { stdout } = await world.server.cli(["ask", "--json", before, "df", "-h"]);
    expect(JSON.parse(stdout).request).toBe("df -h");
  }

  const env = { PATH: process.env.PATH, SWITCHBOARD_HOME: world.server.home };
  const piped = await promisify(exec)(`node bin/switchboard runs diff ${id} | head -n 1`, { cwd: ROOT, env });
  expect(piped).toEqual({ stdout: "diff --git a/dos.txt b/dos.txt\n", stderr: "" });
});

test("`In short:` is prose where the repo is settled, and is refused where it could be a repo's name", async () => {
  const text = `In short: ${world.model.script("Done.").text}`;
  const { request, thread } = await member.ask({ text, repo: "app" });
  expect(request).toBe(text);
  expect((await member.ask({ text, thread })).request).toBe(text);
  await expect(member.ask({ text })).rejects.toThrow("is not a repo");
  expect((await member.ask({ text: text.replace("short", "CI"), thread })).status).toBe("succeeded");
  for (const miss of ["apq", "pap", world.repo.split("/").slice(-2).join("/")])
    await expect(member.ask({ text: `in ${miss}: Delete it`, repo: "app" })).rejects.toThrow(`${miss} is not a repo`);
  for (const place of ["./src/a.ts", "src/app"])
    expect((await member.ask({ text: text.replace("short", place), repo: "app" })).status).toBe("succeeded");
  expect((await member.call("runs.list", { person: "Member", thread })).runs).toHaveLength(3);
});

test("the chat takes a command that still has its slash", async () => {
  await member.request("/api/dashboard/chat", {
    method: "POST",
    body: JSON.stringify({ text: "/config show", thread: "slash" }),
  });
  expect(await (await member.request("/chat/slash")).text()).toContain("Effective harness");
  expect((await member.call("runs.list", { thread: "slash" })).runs).toEqual([]);
});

test("a thread whose agent has left the config goes on as the agent that it extended", async () => {
  async function configure(agents) {
    world.server.writeConfig({ ...world.config, agents });
    await world.admin.call("config.reload");
  }
  await configure({ auditor: { extends: "explore" } });
  const { run } = await world.play({ agent: "auditor", repo: "app" }, "Looked.");
  await configure({});
  expect((await world.play({ thread: run.thread }, "Again.")).run.agent).toBe("explore");
});

test("a repo's address may be respelt with no work lost, and a removed repo stops being a default", async () => {
  const repo = createRepo();
  const add = (url) => world.admin.call("repos.add", { name: "moving", url });
  await add(repo);
  git(repo, "branch", "side", git(repo, "commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "Side"));
  const work = bash("git merge -q origin/side; mkdir node_modules; echo kept > node_modules/a");
  const { run } = await world.play({ repo: "moving" }, work, "Done.");
  git(repo, "branch", "-D", "side");
  await member.call("config.set", { scope: "me", repo: "moving" });
  await world.admin.call("repos.remove", { name: "moving" });
  expect(await member.ask({ text: "Hello" })).toMatchObject({ status: "succeeded", repo: null });

  await add(`${repo}/.git`);
  const { requests } = await world.play(
    { thread: run.thread },
    bash("cat node_modules/a; git log --format=%s"),
    "Done.",
  );
  expect(requests[1].messages.at(-1).text).toBe("kept\nSide\nStart\n");
});

test("the chat marks a follow-up that a stop kept from the model", async () => {
  const held = heldStep("Never.");
  const { id, thread } = await member.call("ask", { text: world.model.script(held.step).text });
  await held.reached;
  await member.call("ask", { thread, text: "And this" });
  await member.call("runs.stop", { id, mode: "hard" });
  await member.ended(id);
  expect(await (await member.request(`/chat/${thread}`)).text()).toContain("not delivered to this run");
});

test("an image is of the type that its bytes say", async () => {
  const attach = (data) => world.play({ attachments: [{ name: "a.png", mime: "image/png", data }] }, "Seen.");
  const { events } = await attach("R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==");
  expect(events[0].attachments).toMatchObject([{ mime: "image/gif" }]);
  await expect(attach(btoa("<html>"))).rejects.toThrow("a.png is not a PNG");
});

test("a run on a folder says what it starts without, and pushes again a branch that was deleted", async () => {
  const repo = createRepo();
  git(repo, "checkout", "-q", "--detach");
  commit(repo, { "a.txt": "a" });
  writeFiles(repo, { "b.txt": "b" });
  const push = () => world.model.script(bash("git push -q origin HEAD"), "Pushed.").text;
  const first = await world.server.cli(["ask", "--json", "--repo", repo, push()]);
  expect(first.stderr).toMatch(/starts from main at \w{7}, not from the commit that is checked out or the uncommitted/);

  const { branch, thread } = JSON.parse(first.stdout);
  git(repo, "branch", "-D", branch);
  await world.server.cli(["ask", "--thread", thread, push()]);
  expect(git(repo, "rev-parse", branch)).toBe(git(repo, "rev-parse", "main"));
});

test("a member may not change a channel", async () => {
  const change = member.call("config.set", { scope: "channel", channel: "pi", harness: { coding: "opencode" } });
  await expect(change).rejects.toMatchObject({ status: 403, message: expect.stringContaining("config:write") });
});

test.each([
  ["config set me --harness.coding codex", 'harness.coding: expected one of "pi", "opencode"'],
  ["config set me --harness.codng pi", "codng is not an agent; the agents are general, coding, review"],
  ["ask --agent poet hello", "poet is not an agent"],
  ["ask in nowhere: hello", "nowhere is not a repo; the repos are app"],
  ["ask --agent coding hello", "The coding agent needs a repo"],
  ["runs lsit", "did you mean runs list?"],
])("`%s` names its fault and exits 2", async (line, message) => {
  expect(await world.server.cli(line.split(" "))).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});

test("only the local admin may name a path, and the push leaves its working tree alone", async () => {
  const repo = createRepo();
  const { text } = world.model.script(bash("echo more >> README.md && git commit -qam More && git push"), "Pushed.");
  await expect(member.ask({ text, repo })).rejects.toMatchObject({ status: 403 });

  const { code, stdout, stderr } = await world.server.cli(["ask", "--repo", ".", "--json", text], { cwd: repo });
  expect(code).toBe(0);
  expect(stderr).toContain("bash echo more");
  expect(git(repo, "show", `${JSON.parse(stdout).branch}:README.md`)).toBe("# Sample\nmore");
  expect(git(repo, "status", "--porcelain")).toBe("");
});

test("disabling a person stops their live run", async () => {
  const leaver = await world.server.addUser("leaver");
  const { text, requests } = world.model.script(() => new Promise(() => {}));
  const run = await leaver.call("ask", { text });
  await expect.poll(() => requests).toHaveLength(1);
  await world.admin.call("users.disable", { name: "leaver" });
  expect((await world.admin.ended(run.id)).status).toBe("stopped");
});

test.each([
  ["deep", `{"text":${"[".repeat(100_000)}${"]".repeat(100_000)}}`, 413, "nested more than 32 levels"],
  ["wide", `{"text":[${"[],".repeat(100_000)}0]}`, 413, "more than 20,000 values"],
  ["in Latin-1", Buffer.from('{"text":"café"}', "latin1"), 400, "utf-8"],
])("a body that is %s is refused", async (_name, body, status, message) => {
  for (const path of ["/api/ask", "/api/cli"]) {
    const response = await member.request(path, { method: "POST", body });
    expect([response.status, await response.text()]).toEqual([status, expect.stringContaining(message)]);
  }
});

test("only images may make a command's input large", async () => {
  const long = "a ".repeat(600_000);
  await expect(member.call("help", { command: long })).rejects.toMatchObject({ status: 413 });
  await expect(member.call("cli", { argv: ["help", long] })).rejects.toMatchObject({ status: 413 });
  const attachments = [{ name: "a.png", mime: "image/png", data: "A".repeat(2_000_000) }];
  expect((await member.call("ask", { text: "config show", attachments })).reply).toContain("Effective");
  const model = `chat/${"m".repeat(300)}`;
  await expect(member.call("config.set", { scope: "me", model })).rejects.toThrow("model: use at most 300");
});

test("brackets and quotes inside a text are only text", async () => {
  const text = '\\"[{,'.repeat(100);
  expect(await member.call("config.instructions", { scope: "me", text })).toMatchObject({ instructions: text });
});
