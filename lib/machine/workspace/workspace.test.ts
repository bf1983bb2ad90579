import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readEnv } from "#core/env.ts";
import { refreshMirror } from "#machine/git/mirror.ts";
import { removeFolder } from "#machine/sandbox/ids.ts";
import { parseConfig } from "#platform/config/load.ts";
import { isFolderInUse, workspaceFolder } from "./folders.ts";
import { sandboxOf, Workspace } from "./workspace.ts";

const root = mkdtempSync(join(tmpdir(), "switchboard-workspace-"));
const url = join(root, "repo");
execFileSync("git", ["init", "-qb", "main", url]);
writeFileSync(join(url, "README.md"), "Hello\n");
execFileSync("sh", ["-c", "git add . && git -c user.name=a -c user.email=a@example.com commit -qm First"], {
  cwd: url,
});
const env = readEnv({ SWITCHBOARD_HOME: join(root, "home") });
const config = {
  ...parseConfig("sandbox: { env: { COLOR: blue } }", env.configFile),
  variables: { TOKEN: "hunter22" },
};
const db = { startingWork: { findFirst: async () => null } };
const services = { env, config: { current: config }, forges: { of: () => undefined }, db };

afterAll(() => removeFolder(root));

/** Opens a read-only run's workspace, which stores nothing in the database. */
async function open(id, repoSettings = {}) {
  const mirror = await refreshMirror(services, { name: "acme/app", url, ...repoSettings });
  const ending = new AbortController();
  const seen = { events: [], abandoned: undefined };
  let cleanUp;
  const run = {
    id,
    attempt: 1,
    requester: { name: "ada" },
    preset: { identity: "read" },
    signal: ending.signal,
    // No server has looked for a writable root here, so each run is also told that it has none.
    record: async (...events) => void seen.events.push(...events.filter(({ text }) => !text?.includes("own system"))),
    abandon: (error) => Object.assign(seen, { abandoned: error }),
    onClose: (step) => (cleanUp = step),
  };
  const workspace = new Workspace(services, run, {
    mirror: { ...mirror, branch: "work", base: "main", baseHead: mirror.head },
    start: { ref: null },
    loadMounts: async () => ({}),
  });
  async function shell(script) {
    const request = { argv: ["bash", "-c", script], timeoutMs: 25_000, maxBytes: 1000 };
    return (await (await sandboxOf({ workspace })).call("exec", request)).output;
  }
  function close() {
    ending.abort();
    return cleanUp();
  }
  return { workspace, seen, shell, close, folder: workspaceFolder(env, id) };
}

test("a read-only run gets a checkout of its repo, which is discarded when the run ends", async () => {
  const { workspace, seen, shell, close, folder } = await open("reader");
  expect(workspace.checkouts.map(({ mirror }) => mirror.repo.name)).toEqual(["acme/app"]);
  expect(await shell("cat README.md; echo $COLOR")).toBe("Hello\nblue\n");
  expect(seen.events).toMatchObject([{ type: "workspace", head: workspace.mirror.head }]);
  await close();
  expect(existsSync(folder)).toBe(false);
  await expect.poll(() => isFolderInUse(folder)).toBe(false);
});

test("setup runs once, with the repo's environment and with secrets that the run does not get", async () => {
  const repo = { setup: "echo $COLOR ${#TOKEN} >built", setupEnv: ["TOKEN"] };
  const events = [];
  for (const id of ["first", "second"]) {
    const { seen, shell, close } = await open(id, repo);
    expect(await shell("cat built; echo ${TOKEN-unset}")).toBe("blue 8\nunset\n");
    events.push(seen.events.map(({ type }) => type));
    await close();
  }
  expect(events).toEqual([["note", "workspace"], ["workspace"]]);
});

test("a workspace that cannot be prepared ends the run, and frees its folder", async () => {
  const { workspace, seen, close, folder } = await open("broken", { setup: "exit 3" });
  await expect(workspace.sandbox).rejects.toThrow("failed with exit code 3");
  await close();
  expect(seen.abandoned.code).toBe("setup");
  await expect.poll(() => isFolderInUse(folder)).toBe(false);
});

test("a run that ends while it waits for the folder leaves the holder's files alone", async () => {
  const holder = await open("shared");
  await holder.workspace.sandbox;
  await (await open("shared")).close();
  expect(await holder.shell("cat README.md")).toBe("Hello\n");
  expect(existsSync(holder.folder)).toBe(true);
  await holder.close();
});
