import { execFileSync } from "node:child_process";
import { globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { DEMO_CONFIG, finishDemo } from "#e2e/support/demo.ts";
import { git, ROOT, scratchFolder } from "#e2e/support/files.ts";
import { Switchboard } from "#e2e/support/server.ts";

const run = (cwd, program, ...args) => execFileSync(program, args, { cwd, encoding: "utf8", stdio: "pipe" });

const SOURCES = {
  "a tarball"(folder) {
    run(ROOT, "npm", "pack", "--pack-destination", folder);
    return `./${globSync("*.tgz", { cwd: folder })[0]}`;
  },
  /** The repo holds the working tree, so that the test covers what is not committed yet. */
  "a git URL"() {
    const repo = scratchFolder("source");
    git(repo, "init", "--quiet");
    git(repo, `--work-tree=${ROOT}`, "add", "--all");
    git(repo, "commit", "--quiet", "--message=Add Switchboard");
    return `git+file://${repo}`;
  },
};

/** Imports each piece of the build, and each package that it imports later, so that a missing file shows. */
function importEverything(dist) {
  const chunks = globSync("*-????????.js", { cwd: dist });
  const code = chunks.map((name) => readFileSync(join(dist, name), "utf8").replaceAll("\\\n", "")).join("\n");
  const packages = [...code.matchAll(/\bimport\(\s*"([@a-z][^"]*)"/g)].map(([, name]) => name);
  expect(packages).toContain("sharp");
  const imports = ["reflect-metadata", ...packages, ...chunks.map((name) => `./${name}`)];
  const script = `${imports.map((name) => `await import("${name}");`).join("\n")}\nprocess.exit();`;
  writeFileSync(join(dist, "everything.js"), script);
  run(dist, process.execPath, "everything.js");
}

test.for(Object.keys(SOURCES))(
  "installed from %s, the package is small and locked, and plays the demo",
  { timeout: 900_000 },
  async (source) => {
    const folder = scratchFolder("installed");
    run(folder, "npm", "install", "--prefix", folder, "--prefer-offline", "--no-audit", SOURCES[source](folder));
    expect(Number.parseInt(run(folder, "du", "-sm", "node_modules"), 10)).toBeLessThan(500);
    const lockedIn = (path) => JSON.parse(readFileSync(join(path, "package-lock.json"), "utf8")).packages;
    const { "": _project, "node_modules/switchboard": _self, ...others } = lockedIn(folder);
    const locked = lockedIn(ROOT);
    for (const [path, { version }] of Object.entries(others)) expect(version, path).toBe(locked[path]?.version);

    const root = join(folder, "node_modules/switchboard");
    importEverything(join(root, "packed/dist"));
    const server = await new Switchboard({ root, config: DEMO_CONFIG }).start();
    onTestFinished(() => server.stop());
    for (const { id, harness } of await finishDemo(server))
      expect(await (await server.admin.request(`/runs/${id}`)).text()).toContain(`${harness} harness`);

    const list = await (await server.admin.request("/runs")).text();
    const [, stylesheet] = /href="(\/_next\/[^"]+\.css)"/.exec(list);
    expect((await fetch(server.url + stylesheet)).status).toBe(200);
    expect((await server.cli(["runs", "list"])).stdout).toContain("succeeded");
    const [, program] = /(\S*bin\/switchboard) <command> --help/.exec(
      (await server.cli(["help"], { cwd: folder })).stdout,
    );
    expect(run(folder, program, "--version").trim()).toBe(locked[""].version);
  },
);
