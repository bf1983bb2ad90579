import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { scratchFolder, writeFiles } from "#e2e/support/files.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { opencode1 } from "#e2e/support/opencode1.ts";
import { heldStep, startScript, waitForEvent } from "#e2e/support/runs.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bundledProgram } from "#engine/harness/opencode/program.ts";
import { bash } from "#features/demo/scripted/script.ts";

let world;
const home = scratchFolder("person");
const on = { channel: "opencode", repo: "app" };
const OWN_CONFIG = '{ "instructions": ["~/mine.md"] }';
const launcher = join(home, "lib/node_modules/opencode-ai/bin/opencode");

async function use(opencode) {
  world.server.writeConfig({ ...world.config, opencode });
  await world.admin.call("config.reload");
}
const doctor = async () => (await world.admin.call("doctor")).checks.find(({ name }) => name === "opencode");

beforeAll(async () => {
  // As npm lays out a global installation.
  const build = `lib/node_modules/opencode-ai/node_modules/opencode-${process.platform}-${process.arch}/bin`;
  writeFiles(home, {
    ".config/opencode/opencode.json": OWN_CONFIG,
    "mine.md": "My own instructions.",
    "lib/node_modules/opencode-ai/package.json": '{ "name": "opencode-ai" }',
    "lib/node_modules/opencode-ai/bin/opencode": "#!/usr/bin/env node\n",
    "bin/wrapper": '#!/bin/sh\nexec opencode "$@"\n',
  });
  for (const file of [launcher, join(home, "bin/wrapper")]) chmodSync(file, 0o755);
  mkdirSync(join(home, build), { recursive: true });
  symlinkSync(opencode1(), join(home, build, "opencode"));
  symlinkSync(launcher, join(home, "bin/my-opencode"));
  const others = process.env.PATH.split(":").filter((folder) => !existsSync(join(folder, "opencode")));
  world = await startWorld({ env: { HOME: home, PATH: [join(home, "bin"), ...others].join(":") } });
});
afterAll(() => world?.stop());

test.each([
  ["no program for version 1", () => ({ version: 1 }), /no `opencode` on PATH\. Install it with `npm install/],
  ["a path to nothing", () => ({ executable: "~/gone" }), /"~\/gone", and there is no such program/],
  ["a shell script", () => ({ version: 1, executable: "wrapper" }), /wrapper did not answer --version/],
  [
    "version 1 where 2 is set",
    () => ({ executable: opencode1() }),
    /opencode.version is 2, but .* is OpenCode 1\.\d+\.\d+\. Set opencode.version to 1/,
  ],
  [
    "version 2 where 1 is set",
    () => ({ version: "1", executable: bundledProgram() }),
    /opencode.version is 1, but .* is OpenCode 2\.\d+\.\d+\. Set opencode.version to 2/,
  ],
])("%s fails the run and the doctor, with the cause and the cure", async (_, settings, words) => {
  await use(settings());
  const { run, requests } = await world.play({ channel: "opencode" }, "Never said.");
  expect(run).toMatchObject({ status: "failed", error: expect.stringMatching(words) });
  expect(requests).toEqual([]);
  expect(await doctor()).toMatchObject({ ok: false, detail: run.error });
});

test("only the file can name a program, and only of a known version", async () => {
  await expect(
    world.admin.call("config.set", { scope: "deployment", opencode: { executable: opencode1() } }),
  ).rejects.toMatchObject({ status: 400 });
  await expect(use({ version: 3 })).rejects.toThrow(/opencode.version.*1 or 2/);
});

test("a name on PATH for npm's launcher runs without the person's config, and installs nothing", async () => {
  await use({ version: 1, executable: "my-opencode" });
  expect(await doctor()).toMatchObject({ ok: true, detail: expect.stringMatching(/^1\./) });
  const { run, requests } = await world.play(on, "Hello.");
  expect(run.reply).toBe("Hello.");
  expect(requests[0].system).toContain("Working directory: /workspace\n");
  expect(requests[0].system).not.toContain("My own instructions.");
  expect(readdirSync(join(home, ".config/opencode"))).toEqual(["opencode.json"]);
  expect(readFileSync(join(home, ".config/opencode/opencode.json"), "utf8")).toBe(OWN_CONFIG);

  const hostHome = `/proc/${run.facts.pid}/root/home/host`;
  expect(readdirSync(join(hostHome, ".config/opencode/node_modules"))).toEqual([".keep"]);
  const logs = join(hostHome, ".local/share/opencode/log");
  const logged = readdirSync(logs).map((name) => readFileSync(join(logs, name), "utf8"));
  expect(logged.join()).not.toMatch(/downloading|install failed/);
  expect(readdirSync(hostHome)).not.toContain(".npm");
});

test("a run keeps its version while its host lives, and otherwise goes on from the record", async () => {
  const [first, second] = [heldStep(bash("echo two")), heldStep("Done.")];
  const { id, thread, requests } = await startScript(world, world.admin, on, bash("echo one"), first.step, second.step);
  await first.reached;
  await use({ version: 2, executable: bundledProgram() });
  first.open();
  expect((await second.reached).tools).toContain("bash");

  process.kill((await waitForEvent(world.admin, id, "started")).facts.pid, "SIGKILL");
  await waitForEvent(world.admin, id, "started", 2);
  second.open();
  expect(await world.admin.ended(id)).toMatchObject({ status: "succeeded", reply: "Done." });
  expect(requests.at(-1).tools).toContain("shell");
  expect(resultsIn(requests.at(-1))).toEqual(["one\n", "two\n"]);

  await use({ version: 1, executable: opencode1() });
  const back = await world.play({ thread }, "Back.");
  expect(back.run.reply).toBe("Back.");
  expect(back.requests[0].tools).toContain("bash");
  expect(resultsIn(back.requests[0])).toEqual(["one\n", "two\n"]);
  expect(back.requests[0].messages.filter(({ text }) => text === "Done.")).toHaveLength(1);
});
