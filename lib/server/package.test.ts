import { spawnSync } from "node:child_process";
import { expect, onTestFinished, test, vi } from "vitest";
import { ROOT } from "#e2e/support/files.ts";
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
