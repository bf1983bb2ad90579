import { chmodSync, existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { commit, createRepo, git, writeFiles } from "#e2e/support/files.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { isRunning, startScript, uniqueSleep } from "#e2e/support/runs.ts";
import { until } from "#e2e/support/server.ts";
import { HARNESSES, startWorld } from "#e2e/support/world.ts";
import { bash } from "#features/demo/scripted/script.ts";

const PUSH = "echo $RANDOM >> work && git add -A && git commit -qm Work && git push -q && echo pushed";
const hang = uniqueSleep();
const isHung = () => isRunning(hang, { exactly: true });
let world;

beforeAll(async () => {
  world = await startWorld();
  const hook = join(world.repo, ".git/hooks/pre-receive");
  const hangOnce = (flag) => `if rm ${flag} 2>/dev/null; then ${hang}; fi`;
  writeFiles(world.repo, { ".git/hooks/pre-receive": `#!/bin/sh\n${hangOnce("hang-push")}\n` });
  chmodSync(hook, 0o755);
  writeFiles(world.server.folder, {
    "pack.sh": `${hangOnce("hang-fetch")}\nexec "$@"\n`,
    ".gitconfig": `[uploadpack]\npackObjectsHook = sh ${world.server.folder}/pack.sh\n`,
  });
});
afterAll(() => world?.stop());

const mirror = () => join(world.server.home, "mirrors", readdirSync(join(world.server.home, "mirrors"))[0]);
const moveOn = () => commit(world.repo, { counter: String(Math.random()) });

/** Starts a run, and returns it once the remote has stopped answering it. */
async function stuckOn(what, channel) {
  moveOn();
  writeFiles(world.repo, { [`.git/hang-${what}`]: "" });
  const run = await startScript(world, world.admin, { repo: "app", channel }, bash(PUSH), "Done.");
  await until(isHung);
  return run;
}

async function expectToPush(input) {
  const { run, requests } = await world.play({ repo: "app", ...input }, bash(PUSH), "Done.");
  expect(run).toMatchObject({ status: "succeeded" });
  expect(resultsIn(requests.at(-1)).at(-1)).toContain("pushed");
  return run;
}

test.each([
  ["push", "pi", "hard"],
  ["push", "opencode", "hard"],
  ["fetch", "pi", "hard"],
  ["fetch", "opencode", "soft"],
])("a hung %s on %s holds up no other run, and a %s stop ends it", async (what, channel, mode) => {
  const stuck = await stuckOn(what, channel);
  const other = await expectToPush({ channel });
  expect(git(world.repo, "rev-parse", `${other.branch}^`)).toBe(git(world.repo, "rev-parse", "main"));
  expect(isHung()).toBe(true);

  await world.admin.call("runs.stop", { id: stuck.id, mode });
  expect(await world.admin.ended(stuck.id)).toMatchObject({ status: "stopped" });
  await until(() => !isHung());
});

test("a stop ends the fetch that a ship run makes between its steps", async () => {
  function finishCoding() {
    moveOn();
    writeFiles(world.repo, { ".git/hang-fetch": "" });
    return { text: "Done." };
  }
  const { id } = await startScript(world, world.admin, { repo: "app", agent: "ship" }, bash(PUSH), finishCoding);
  await until(isHung);
  await world.admin.call("runs.stop", { id });
  expect(await world.admin.ended(id)).toMatchObject({ status: "stopped" });
  await until(() => !isHung());
});

test("git dies with the server, and the locks that a kill leaves in a mirror and a workspace are cleared", async () => {
  const earlier = await expectToPush({ channel: "opencode" });
  const stuck = await stuckOn("fetch", "pi");
  await world.server.stop("SIGKILL");
  await until(() => !isHung());

  const locks = ["refs/heads/main.lock", "packed-refs.lock", "HEAD.lock", "config.lock", "shallow.lock"];
  const leftovers = [...locks, "objects/pack/tmp_pack_abc"];
  writeFiles(mirror(), Object.fromEntries(leftovers.map((name) => [name, "x"])));
  writeFiles(join(world.server.home, "workspaces", earlier.thread, "tree/.git"), {
    "refs/remotes/origin/main.lock": "",
    "packed-refs.lock": "",
    "config.lock": "",
  });
  await world.server.start();
  expect(await world.admin.ended(stuck.id)).toMatchObject({ status: "succeeded" });
  expect(leftovers.filter((name) => existsSync(join(mirror(), name)))).toEqual([]);

  const { requests } = await world.play({ thread: earlier.thread }, bash("git rev-parse origin/main"), "Done.");
  expect(resultsIn(requests.at(-1)).at(-1)).toContain(git(world.repo, "rev-parse", "main"));
});

test.each(HARNESSES)("on %s, a lock that appears while the server is up does not fail a run", async (channel) => {
  moveOn();
  writeFiles(mirror(), { "refs/heads/main.lock": "" });
  await expectToPush({ channel });
});

test("doctor mends a mirror that was half made, and fails a repo that runs cannot use", async () => {
  const line = async () => (await world.server.cli(["doctor"])).stdout.match(/.*repo app.*/)[0];
  for (const name of ["objects", "config"]) rmSync(join(mirror(), name), { recursive: true });
  expect(await line()).toContain("its mirror is up to date");
  await expectToPush({});

  const empty = createRepo();
  git(empty, "update-ref", "-d", "refs/heads/main");
  await world.admin.call("repos.add", { name: "empty", url: empty });
  expect((await world.play({ repo: "empty" }, "Done.")).run.error).toContain("no commits yet");
  expect((await world.server.cli(["doctor"])).stdout).toMatch(/repo empty.*no commits yet/);
});
