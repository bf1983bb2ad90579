import { spawnSync } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { ROOT, scratchFolder, writeFiles } from "#e2e/support/files.ts";
import { probeSandbox } from "#machine/sandbox/probe.ts";
import manifest from "../../package.json" with { type: "json" };

test("an installation adds only programs for its platform, because the package ships all its other code", () => {
  expect(manifest.dependencies, "Add packages as devDependencies.").toBeUndefined();
  for (const [name, version] of Object.entries(manifest.optionalDependencies))
    expect(version, name).toEqual(
      name.startsWith("@img/") ? manifest.devDependencies.sharp : expect.stringMatching(/^\d+\.\d+\.\d+$/),
    );
});

test("on Windows, npm start stops before set-up and names the ways to run the server", () => {
  const asWindows = 'data:text/javascript,Object.defineProperty(process, "platform", { value: "win32" })';
  const [, script] = manifest.scripts.prestart.split(" ");
  const { status, stderr } = spawnSync(process.execPath, ["--import", asWindows, script], { cwd: ROOT });
  expect(status).toBe(2);
  expect(String(stderr)).toMatch(/docker compose up.*WSL2.*node bin\/launch\.js login --url/s);
});

test("on macOS, the server names the command that starts it with a sandbox", async () => {
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("darwin");
  onTestFinished(() => platform.mockRestore());
  expect(await probeSandbox(ROOT)).toContain("docker compose up");
});

test.each([
  ["removes the empty cache folder that Next makes", {}, false],
  ["keeps a cache folder that holds something", { "cache/mine": "" }, true],
])("building the pages %s", async (_name, own, isKept) => {
  const root = scratchFolder("clone");
  cpSync(join(ROOT, "bin"), join(root, "bin"), { recursive: true });
  const inputs = ["package-lock.json", "next.config.ts", "postcss.config.js", "proxy.ts", "app", "components"];
  writeFiles(root, {
    ...Object.fromEntries([...inputs, "lib/core"].map((path) => [path, ""])),
    ...own,
    "package.json": '{ "type": "module" }',
    "node_modules/next/dist/bin/next": 'require("node:fs").mkdirSync("cache", { recursive: true });',
  });
  await (await import(join(root, "bin/setup/build.js"))).build("pages");
  expect(existsSync(join(root, "cache"))).toBe(isKept);
});
