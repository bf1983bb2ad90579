// The CLI as a person uses it, in a real terminal.
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { git, scratchFolder } from "#e2e/support/files.ts";
import { MODEL_KEY } from "#e2e/support/model.ts";
import { heldStep } from "#e2e/support/runs.ts";
import { openTerminal } from "#e2e/support/terminal.ts";
import { startWorld } from "#e2e/support/world.ts";
import { PROBE_TOOL } from "#engine/models/probe.ts";
import { bash, call } from "#features/demo/scripted/script.ts";
import { startScriptedModel } from "#features/demo/scripted/server.ts";

let world;
let own;

beforeAll(async () => {
  own = await startScriptedModel(() => ({ calls: [{ tool: PROBE_TOOL, input: { status: "ok" } }] }), {
    key: MODEL_KEY,
  });
  const provider = { wire: "openai-chat", baseUrl: own.url, apiKeyEnv: "OWN_KEY", models: { m: {} } };
  world = await startWorld({ config: { providers: { own: provider } } });
});
afterAll(async () => {
  await world?.stop();
  own?.close();
});

const type = (args, { cwd, env = world.server.env } = {}) =>
  openTerminal([process.execPath, world.server.program, ...args], { cwd, env });

test("ask finds the checkout's repo, shows live progress and failures, renders the reply, and -c follows up", async () => {
  const checkout = scratchFolder("checkout");
  git(checkout, "clone", "-q", world.repo, ".");
  const last = heldStep({ text: "## Fixed\n\n- the `sum` \x1b]0;title\x07test" });
  const { text } = world.model.script(bash("echo passes"), bash("exit 3"), last.step);
  const terminal = type(["ask", text], { cwd: checkout });
  await terminal.shows("✗ failed: bash exit 3 (exit code 3)");
  await expect.poll(terminal.screen).toMatch(/\d:\d\d Working/);
  last.open();
  expect(await terminal.exited).toBe(0);
  expect(terminal.screen()).toMatch(/Using the repo app.*\nFixed\n\n• the sum test\n.*Follow up with/s);
  expect(terminal.screen()).not.toMatch(/echo passes|Working/);

  const [first] = (await world.admin.call("runs.list")).runs;
  const { stdout } = await world.server.cli(["ask", "-c", "--json", world.model.script("More.").text]);
  expect(JSON.parse(stdout)).toMatchObject({ thread: first.thread, repo: "app" });

  const watched = await world.server.cli(["runs", "watch", first.id]);
  expect(watched.stderr).toContain("bash echo passes\nbash exit 3\nfailed: bash exit 3 (exit code 3)\n");
  expect(watched.stdout).toContain("## Fixed");

  const incomplete = type(["runs", "stop"]);
  await incomplete.shows("runs stop <id> [options]");

  await type(["runs"]).shows("Examples");
  expect(await world.server.cli(["runs"])).toMatchObject({ code: 2, stderr: expect.stringContaining("is a group") });
  expect((await world.server.cli(["threads", "list", text])).stdout).toBe(`${first.thread} succeeded: ${text}\n`);

  const list = type(["runs", "list", "-r", "app"]);
  await list.exited;
  expect(list.screen()).toMatch(
    /^ID +STATUS +PERSON +REPO +AGENT +ASKED +REQUEST\nrun_\w+ +succeeded +admin +app +coding/,
  );
  expect((await world.server.cli(["runs", "list"])).stdout).toMatch(/\(admin, app, \d{4}-\d\d-\d\d \d\d:\d\d UTC\)/);
});

test("Ctrl-C says how to return to the run, whose prompts take edited lines and give way to a teammate", async () => {
  // The progress line shows a question before its prompt does, and keys that come that early are dropped.
  const promptFor = (question) => `? ${question}\n\nType your answer.\n>`;
  const held = heldStep(call("ask_user", { question: "Which currency?" }));
  const terminal = type(["ask", world.model.script(held.step, call("ask_user", { question: "When?" }), "Done.").text]);
  await terminal.shows("Working");
  terminal.press("\x03");
  expect(await terminal.exited).toBe(130);
  const [run] = (await world.admin.call("runs.list")).runs;
  expect(terminal.screen()).toMatch(new RegExp(`The run goes on.*\\n.* runs watch ${run.id}\\n`));
  expect(terminal.screen()).not.toContain("Working");
  expect(terminal.isCursorHidden()).toBe(false);

  held.open();
  const watching = type(["runs", "watch", run.id]);
  await watching.shows(promptFor("Which currency?"));
  watching.press("\x03");
  expect(await watching.exited).toBe(130);
  const answering = type(["runs", "watch", run.id]);
  await answering.shows(promptFor("Which currency?"));
  // Down, then Left to put back a missing letter.
  answering.press("\x1b[BEuo\x1b[Dr\r");
  await answering.shows(promptFor("When?"));
  expect(await world.admin.events(run.id, "approval_decided")).toMatchObject([{ answer: "Euro" }]);

  answering.press("Tomor");
  await answering.shows("> Tomor");
  const teammate = await world.server.addUser("teammate", { admin: true });
  const [{ id }] = (await teammate.call("approvals.list")).approvals;
  await teammate.call("approvals.answer", { id, text: "Today" });
  expect(await answering.exited).toBe(0);
  expect(answering.screen()).toMatch(/^teammate answered: Today$/m);
  expect(answering.screen()).not.toContain("Tomor");
});

test("a stored login is tested first, is private, and is used until logout", async () => {
  const { token } = await world.server.addUser("remote");
  const env = { HOME: scratchFolder("laptop"), SWITCHBOARD_HOME: "" };
  const file = join(env.HOME, ".config/switchboard/login.json");
  const cli = (args, stdin) => world.server.cli(args, { env, stdin });
  const login = ["login", "--url", `${world.server.url}/runs`];
  expect((await cli(login, "wrong\n")).stderr).toContain("did not accept that token");
  expect(existsSync(file)).toBe(false);
  expect((await cli(login, `${token}\r\n`)).stdout).toBe(`Logged in to ${world.server.url} as remote.\n`);
  expect(statSync(file).mode & 0o777).toBe(0o600);
  expect((await cli(["whoami"])).stdout).toContain("You are remote");
  const withDataFolder = await world.server.cli(login, { env: { HOME: env.HOME }, stdin: token });
  expect(withDataFolder.stderr).toContain("SWITCHBOARD_HOME is set");
  await cli(["logout"]);
  expect(existsSync(file)).toBe(false);
});

test("the completion script never comes from a remote server", async () => {
  const env = { SWITCHBOARD_URL: own.url, SWITCHBOARD_TOKEN: "token" };
  const { code, stdout } = await world.server.cli(["completion", "bash"], { env });
  expect([code, stdout]).toEqual([0, expect.stringContaining("complete -o default -F _switchboard switchboard")]);
});

test("init tests a pasted key, and saves only one that works", async () => {
  const envFile = join(world.server.folder, ".env.local");
  const refused = await world.server.cli(["providers", "connect", "own"], { stdin: "not-the-right-key\n" });
  expect(refused.stderr).toContain("nothing was saved");
  expect(existsSync(envFile)).toBe(false);

  // This default has no key yet, so init does not offer to keep it.
  await world.admin.call("config.set", { scope: "deployment", model: "own/old" });
  const terminal = type(["init"]);
  const answer = async (question, keys) => terminal.shows(question).then(() => terminal.press(keys));
  await answer("Which provider", "\x1b[A\r");
  await answer("as OWN_KEY", `${MODEL_KEY}\r`);
  await answer("Which model?", "\r");
  await terminal.shows("switchboard ask -r app");
  expect(await terminal.exited).toBe(0);
  expect(terminal.screen()).not.toContain(MODEL_KEY);
  expect(readFileSync(envFile, "utf8")).toBe(`OWN_KEY='${MODEL_KEY}'\n`);
  expect((await world.admin.call("config.show")).agents.coding.model.value).toBe("own/m");

  const again = type(["init"]);
  await again.shows("Keep using own/m?");
  again.press("y");
  expect(await again.exited).toBe(0);
  await world.admin.call("config.clear", { scope: "deployment" });
});
