import { statSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { git } from "#e2e/support/files.ts";
import { MODEL_KEY, startModel } from "#e2e/support/model.ts";
import { Switchboard } from "#e2e/support/server.ts";

async function started(options) {
  const server = await new Switchboard(options).start();
  onTestFinished(() => server.stop());
  return server;
}

test("with no key, the first start plays the demo on each harness, and only the first", async () => {
  const server = await started();
  expect(server.output).toContain(`${server.url}/login?token=`);
  expect((await fetch(`${server.url}/healthz`)).status).toBe(200);
  expect(statSync(server.home).mode & 0o777).toBe(0o700);

  const { runs } = await server.admin.call("runs.list");
  expect(runs.map(({ harness }) => harness).sort()).toEqual(["opencode", "pi"]);
  for (const { id, branch } of runs) {
    expect(await server.admin.ended(id)).toMatchObject({ status: "succeeded", model: "demo/scripted" });
    expect(await server.admin.events(id, "tool_refused")).toHaveLength(1);
    const codes = (await server.admin.events(id, "tool_result"))
      .filter(({ tool }) => tool === "bash")
      .map(({ details }) => details.exitCode);
    expect(codes).toEqual([1, 0, 0]);
    expect(git(join(server.home, "demo/slug"), "show", `${branch}:slug.js`)).toContain("replaceAll");
  }

  expect(await server.cli(["ask", "hello"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("ANTHROPIC_API_KEY"),
  });
  await expect(server.admin.ask({ text: "model:demo/scripted hello" })).rejects.toThrow("demo is not a provider");
  await server.stop();
  await server.start();
  expect((await server.admin.call("runs.list")).runs).toHaveLength(2);
});

test("a second server on the same data folder is refused, and the first is unharmed", async () => {
  const server = await started({ config: { defaults: { model: "anthropic/m" } } });
  const second = await server.cli(["start"], { env: { PORT: "0" } });
  expect(second).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Another Switchboard is using the data folder"),
  });
  expect((await server.cli(["runs", "list"])).stdout).toBe("No runs.\n");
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
