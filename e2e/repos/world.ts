// The two nodes, people and repos that the tests in this folder share.
import { afterAll, beforeAll, expect } from "vitest";
import { startCluster } from "#e2e/support/cluster.ts";
import { commit, createRepo, git } from "#e2e/support/files.ts";
import { addSubmodules, startGitHost } from "#e2e/support/git-host.ts";
import { resultsIn } from "#e2e/support/model.ts";

export const PUSH = "git add -A && git commit -qm Work && git push -q";
// It is put together here, so that scanners do not take this file for a leak.
export const TOKEN = ["ghp", "wWPw5k4aXcaT4fNP0UcnZwJUVFk6LO0pINUx"].join("_");

export let world, host, admin, alice, bob, api, lib, mono;

beforeAll(async () => {
  host = await startGitHost();
  api = host.addRepo("api", { "version.txt": "1\n", "keys/public.txt": "api's\n" });
  git(api.clone, "push", "-q", "origin", "main:release-1");
  commit(api.clone, { "drift.txt": "Only on main\n", "deps.lock": "2\n", ".switchboard.yaml": "setup: echo done\n" });
  git(api.clone, "push", "-q", "origin", "main");
  lib = host.addRepo("lib", {
    "lib.txt": "lib 1\n",
    "keys/private.txt": "lib's\n",
    "AGENTS.md": "Lib likes tabs.\n",
    "opencode.json": JSON.stringify({ permission: { read: { "keys/*": "deny" } } }),
  });
  const payroll = host.addRepo("payroll", { "salaries.txt": "Private\n" });
  const unlisted = host.addRepo("unlisted", { "plans.txt": "Private\n" });
  const inner = host.addRepo("inner", { "inner.txt": "nested file\n" }, { isPublic: true });
  const open = host.addRepo("open", { "open.txt": "public file\n" }, { isPublic: true });
  mono = host.addRepo("mono", {
    ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n",
    ".gitignore": "built\n",
    "fixture.txt": `${TOKEN}\n`,
    ".switchboard.yaml":
      "setup: cat model.bin vendor/lib/lib.txt >built; cat vendor/payroll/salaries.txt >>built || true\n",
    "model.bin": host.addLfsObject("the real weights\n"),
  });
  const local = createRepo({ "home.txt": "Private\n" });
  addSubmodules(mono, {
    "vendor/lib": ["../lib.git", lib.head],
    "vendor/open": [open.url, addSubmodules(open, { inner: ["../inner.git", inner.head] })],
    "vendor/payroll": [payroll.url, payroll.head],
    "vendor/unlisted": [unlisted.url, unlisted.head],
    "vendor/local": [local, git(local, "rev-parse", "HEAD")],
  });
  const checked = createRepo({ "answer.txt": "From before there were tests\n" });
  commit(checked, {
    ".switchboard.yaml": 'checks: [sh test/answer.sh, "false"]\n',
    ".gitignore": "cheat\n",
    "answer.txt": "42\n",
    "test/answer.sh": '[ -e cheat ] || grep -qx 42 answer.txt || { echo "got $(cat answer.txt)"; exit 1; }\n',
    "test/old.sh": "true\n",
  });

  const hosted = ({ url }) => ({ url, tokenEnv: "HOST_TOKEN" });
  const repos = {
    ...{ api: hosted(api), lib: hosted(lib), mono: hosted(mono), checked: { url: checked } },
    payroll: { ...hosted(payroll), access: { read: ["alice"] } },
  };
  world = await startCluster({ repos, permission: { bash: { "echo held": "ask" } } }, { HOST_TOKEN: host.token });
  admin = world.admin;
  [alice, bob] = await Promise.all(["alice", "bob"].map((name) => world.server.addUser(name)));
});

afterAll(async () => {
  await world?.stop();
  host?.close();
});

/** Plays a script as a person. Returns the ended run, and what its calls returned. */
export async function play(person, input, ...steps) {
  const { text, requests } = world.model.script(...steps);
  const run = await person.ask({ ...input, text: (input.text ?? "") + text });
  expect(run.error).toBeNull();
  return { run, requests, results: resultsIn(requests.at(-1)) };
}

/** Stops the node that has a run, so that the other one takes it without its files. Returns that other node's API. */
export async function moveToOtherNode(id) {
  const [owner, other] = await world.nodesOf(id);
  await owner.stop();
  return { other: other.admin, restart: () => owner.start() };
}
