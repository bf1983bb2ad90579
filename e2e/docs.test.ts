// Runs each command of the docs' `sh` blocks in Bash, page by page, against one server.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { blocksOf, PAGES } from "#e2e/support/docs.ts";
import { commit, createRepo, git, ROOT, scratchFolder } from "#e2e/support/files.ts";
import { startOAuthTracker } from "#e2e/support/oauth-tracker.ts";
import { approve } from "#e2e/support/review.ts";
import { Switchboard, until } from "#e2e/support/server.ts";
import { PROBE_TOOL } from "#engine/models/probe.ts";
import { bash, playFrom } from "#features/demo/scripted/script.ts";
import { startScriptedModel } from "#features/demo/scripted/server.ts";

const CANNOT_RUN = [
  [/^npm (start|test|run)\b/, "It is what runs this test."],
  [/^npm (pack|install)\b/, "install.test.ts packs and installs."],
  [/^docker compose |^echo "POSTGRES_PASSWORD=/, "It needs a container engine."],
  [/^sudo /, "It changes the machine."],
  [/^FAULT_RUNS=/, "It takes many minutes. nodes/faults.test.ts runs the short form."],
  [/^OUTAGE_SECONDS=/, "It takes minutes. nodes/outages.test.ts runs the short form."],
  [/^switchboard start$/, "It never ends, and is how this test's server was started."],
  [
    /^switchboard runs pull\b/,
    "It needs a clone of a repo that a run pushed to, which nodes/history.test.ts gives it.",
  ],
  [/^switchboard attach\b/, "It needs a terminal, which attach/terminal.test.ts gives it."],
];

let server;
let model;
let github;
let tracker;
let repo;
let variables;

const call = (name, input) => server.admin.call(name, input);
const addRepo = async () => {
  const { repos } = await call("repos.list");
  if (!repos.some(({ name }) => name === "api")) await call("repos.add", { name: "api", url: repo });
};

/** A run whose call waits for a person. */
async function heldRun() {
  const { id } = await call("ask", { text: "Publish it", repo: "api" });
  const approval = await until(async () => (await call("approvals.list")).approvals.find(({ run }) => run === id));
  return { id, approval: approval.id };
}

let done;
const doneRun = () => {
  done ??= server.admin.ask({ text: "Change it", repo: "api" });
  return done;
};

/** What a reader would put in place of the docs' examples. */
const EXAMPLES = [
  [/(?<=approvals \w+ )<id>/, async () => (await heldRun()).approval],
  [/(?<=runs (mode|stop) )(<id>|run_\w+)/, async () => (await heldRun()).id],
  [/(?<=schedules \w+ )<id>/, async () => (await call("schedules.list")).schedules[0].id],
  [/(?<=runs (?!mode|stop)\w+ )(<id>|run_\w+)/, async () => (await doneRun()).id],
  [/(?<=--step )\d+/, async () => (await server.admin.events((await doneRun()).id, "tool_call"))[0].seq],
  [/\bthr_\w+/, async () => (await doneRun()).thread],
  [/\btok_\w+/, async () => (await call("tokens.list")).tokens[0].id],
  [/https:\/\/github\.com\/acme\/api\.git/, () => repo],
  [/https:\/\/mcp\.example\.com\/mcp/, () => tracker.url],
  [/http:\/\/127\.0\.0\.1:3000/, () => server.url],
];

function script(request) {
  if (request.tools.includes(PROBE_TOOL)) return { calls: [{ tool: PROBE_TOOL, input: { status: "ok" } }] };
  const from = request.messages.findLastIndex(({ role }) => role === "user");
  const steps = request.tools.includes("submit_verdict")
    ? [approve()]
    : request.messages[from].text.includes("Publish it")
      ? [bash("echo publish")]
      : [bash("date +%N >> notes && git add notes && git commit -qm Note && git push -q")];
  return playFrom(request, from, [...steps, "Done."]);
}

beforeAll(async () => {
  model = await startScriptedModel(script);
  tracker = await startOAuthTracker();
  // All that the docs ask of GitHub is the number of an account.
  github = createServer((request, response) => {
    const login = request.url.split("/").at(-1);
    response.setHeader("content-type", "application/json").end(JSON.stringify({ id: login.length, login }));
  }).listen(0, "127.0.0.1");
  await once(github, "listening");

  repo = createRepo({ "package.json": '{ "scripts": { "test": "test -s notes" } }\n' });
  git(repo, "switch", "-qc", "fix-cache");
  commit(repo, { "cache.js": "export const hours = 1;\n" });
  git(repo, "switch", "-q", "main");
  const programs = scratchFolder("bin");
  symlinkSync(join(ROOT, "bin/switchboard"), join(programs, "switchboard"));
  symlinkSync(join(ROOT, "bin"), join(repo, "bin"));

  server = await new Switchboard({
    config: {
      providers: { anthropic: { baseUrl: model.url }, openai: { baseUrl: model.url } },
      permission: { bash: { "echo publish": "ask" } },
    },
    env: {
      ANTHROPIC_API_KEY: "sk-test-anthropic",
      OPENAI_API_KEY: "sk-test-openai",
      GITHUB_API_URL: `http://127.0.0.1:${github.address().port}`,
    },
  }).start();
  variables = { ...server.env, PATH: `${programs}:${server.env.PATH}` };
});
afterAll(async () => {
  await server?.stop();
  model?.close();
  github?.close();
  tracker?.close();
});

/** A line that ends in `\` or `|` goes on in the next. */
const commandsOf = (page) =>
  blocksOf(page, "sh|bash")
    .flatMap((block) => block.split(/(?<![\\|])\n/))
    .map((line) => line.replace(/(^|\s+)# .*/, "").trim())
    .filter(Boolean);

async function run(command) {
  let line = command;
  for (const [pattern, value] of EXAMPLES) if (pattern.test(line)) line = line.replace(pattern, await value());
  const env = { ...variables };
  if (line.includes("$SWITCHBOARD_TOKEN")) env.SWITCHBOARD_TOKEN = (await call("tokens.create")).token;
  // Only a data folder with no server takes an import.
  if (line.includes("backup import")) env.SWITCHBOARD_HOME = new Switchboard().home;
  return new Promise((resolve) => {
    const done = (error, stdout, stderr) => resolve({ code: error?.code ?? 0, output: stdout + stderr });
    const shell = `curl() { command curl --fail-with-body "$@"; }\n${line}`;
    execFile("bash", ["-o", "pipefail", "-c", shell], { cwd: repo, env }, done).stdin.end();
  });
}

const runnable = (page) => commandsOf(page).filter((line) => !CANNOT_RUN.some(([pattern]) => pattern.test(line)));

// People comes first, because it adds the person whom other pages name.
const pages = new Set(["docs/operate/people.md", ...PAGES.filter((page) => runnable(page).length > 0)]);

test.each([...pages])("the commands of %s work", async (page) => {
  const commands = runnable(page);
  const adds = (what) => commands.some((line) => line.includes(what));
  await addRepo();
  if (adds("repos add api")) await doneRun().then(() => call("repos.remove", { name: "api" }));
  for (const command of commands) {
    const { code, output } = await run(command);
    expect.soft(code, `${command}\n${output}`).toBe(0);
  }
});

test("each excuse is for a command that the docs show", () => {
  const all = PAGES.flatMap(commandsOf);
  expect(CANNOT_RUN.filter(([pattern]) => !all.some((line) => pattern.test(line)))).toEqual([]);
});
