import { globSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { until } from "#e2e/support/server.ts";
import { processTree } from "#e2e/support/terminal.ts";
import { startWorld } from "#e2e/support/world.ts";
import { bash } from "#features/demo/scripted/script.ts";

test("a server replaces its launcher, and gets ready the repo and only the harness that its settings choose", async () => {
  const env = { SWITCHBOARD_WARM_HOSTS: undefined, MALLOC_TRIM_THRESHOLD_: undefined };
  const world = await startWorld({ config: { channels: { opencode: {} } }, env });
  onTestFinished(world.stop);
  const { pid, child, home } = world.server;
  expect(pid).toBe(child.pid);
  expect(readFileSync(`/proc/${pid}/environ`, "utf8")).toContain("MALLOC_TRIM_THRESHOLD_=");

  // A process can end while the tree is read.
  const commands = () =>
    Promise.try(() => processTree(pid).map((id) => readFileSync(`/proc/${id}/cmdline`, "utf8"))).then(String, () => "");
  await until(async () => (await commands()).includes("main.mjs"));
  await until(() => globSync("mirrors/*/refs/heads/main", { cwd: home }).length === 1);
  expect((await world.admin.call("runs.list")).runs).toEqual([]);

  expect((await world.play({ repo: "app" }, bash("true"), "Done.")).run).toMatchObject({
    status: "succeeded",
    harness: "pi",
  });
  expect(await until(commands)).not.toContain("/opt/host/opencode");
});
