import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { DEMO_CONFIG, finishDemo } from "#e2e/support/demo.ts";
import { scratchFolder } from "#e2e/support/files.ts";
import { MODEL_KEY, startModel } from "#e2e/support/model.ts";
import { Switchboard, until } from "#e2e/support/server.ts";
import { HARNESSES, startWorld } from "#e2e/support/world.ts";

let server;
beforeAll(async () => {
  server = await new Switchboard({ config: DEMO_CONFIG }).start();
});
afterAll(() => server?.stop());

test("with no key, the first start plays the demo on each harness, and only the first", async () => {
  expect(server.output).toContain(`${server.url}/login?token=`);
  expect(server.output).toContain(join(server.folder, ".env.local"));
  expect((await fetch(`${server.url}/healthz`)).status).toBe(200);
  expect(statSync(server.home).mode & 0o777).toBe(0o700);

  // The demo's question outlives a restart. A command that comes while the server is starting waits for it.
  await until(async () =>
    (await server.admin.call("runs.list")).runs.every(({ status }) => /waiting|succeeded/.test(status)),
  );
  await server.stop();
  const starting = server.start();
  await until(() => existsSync(join(server.home, "server.json")));
  expect(JSON.parse((await server.cli(["runs", "list", "--json"])).stdout).runs).toHaveLength(2);
  await starting;
  await finishDemo(server);

  expect(await server.cli(["ask", "hello"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("ANTHROPIC_API_KEY"),
  });
  await expect(server.admin.ask({ text: "model:demo/scripted hello" })).rejects.toThrow("demo is not a provider");
});

test("a server whose output is closed still serves, and stops when it is told to", async () => {
  const { program, env, home } = new Switchboard();
  const child = spawn(process.execPath, [program, "start"], { env });
  onTestFinished(() => child.kill("SIGKILL"));
  child.stdout.destroy();
  child.stderr.destroy();
  const { url } = await until(
    () =>
      existsSync(join(home, "server.json")) && JSON.parse(readFileSync(join(home, "server.json"), "utf8") || "null"),
  );
  await until(() =>
    fetch(`${url}/login`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
  child.kill("SIGTERM");
  expect(await once(child, "exit")).toEqual([0, null]);
});

test("a second server on the same data folder is refused, and the first is unharmed", async () => {
  const second = await server.cli(["start"], { env: { PORT: "0" } });
  expect(second).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Another Switchboard is using the data folder"),
  });
  expect((await server.cli(["runs", "list"])).code).toBe(0);
});

test("where the sandbox cannot start, a run with a workspace is refused with the cure, and the rest works", async () => {
  const programs = scratchFolder("programs");
  const denied =
    '[ "$1" = --version ] && echo bubblewrap 0.9.0 && exit; echo "bwrap: setting up uid map: Permission denied" >&2; exit 1';
  writeFileSync(join(programs, "bwrap"), `#!/bin/sh\n${denied}\n`, { mode: 0o755 });
  const world = await startWorld({ env: { PATH: `${programs}:${process.env.PATH}` } });
  onTestFinished(world.stop);

  const cure = /uid map: Permission denied.*(user namespaces|compose.yaml)/s;
  expect(world.server.output).toMatch(cure);
  expect(await world.server.cli(["doctor"])).toMatchObject({ code: 1, stdout: expect.stringMatching(cure) });
  await expect(world.play({ repo: "app" }, "Never said.")).rejects.toThrow(cure);
  for (const channel of HARNESSES) expect((await world.play({ channel }, "Hello.")).run.reply).toBe("Hello.");
  expect((await world.admin.request("/runs")).status).toBe(200);
});

test("a port in use is named", async () => {
  const other = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void other.close());
  await new Promise((resolve) => other.once("listening", resolve));
  const { port } = other.address();
  const result = await new Switchboard({ env: { PORT: String(port) } }).cli(["start"]);
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining(`Port ${port} on 127.0.0.1 is in use`) });
});

test("a bad config file stops the start, with each fault and its line", async () => {
  const server = new Switchboard({ config: "harness:\n  coding: codex\nrepo: {}\n" });
  const { code, stderr } = await server.cli(["start"]);
  expect(code).toBe(2);
  expect(stderr).toContain(
    `${server.configFile}:2: harness.coding: codex is not a harness; the harnesses are pi and opencode`,
  );
  expect(stderr).toContain(`${server.configFile}:3: repo: unknown key; did you mean repos?`);
});

test.each([
  ["anthropic", "ANTHROPIC_API_KEY"],
  ["openai", "OPENAI_API_KEY"],
])("with no server, ask runs alone on %s from its key variable", async (provider, variable) => {
  const model = await startModel();
  onTestFinished(model.close);
  const server = new Switchboard({
    config: { providers: { [provider]: { baseUrl: model.url } } },
    env: { [variable]: MODEL_KEY },
  });
  const { text, requests } = model.script("Hello there.");
  expect(await server.cli(["ask", text])).toMatchObject({ code: 0, stdout: "Hello there.\n" });
  expect(requests[0].model).toMatch(provider === "anthropic" ? /^claude/ : /^gpt/);

  const rejected = await server.cli(["ask", text], { env: { [variable]: "sk-wrong" } });
  expect(rejected).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`The API rejected ${variable}: set a valid key`),
  });
});
