import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { commit, createRepo, git, SAMPLE_FILES, scratchFolder, writeFiles } from "#e2e/support/files.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { isRunning, uniqueSleep } from "#e2e/support/runs.ts";
import { FEATURE_HARNESSES, startWorld } from "#e2e/support/world.ts";
import { bash, call, edit } from "#features/demo/scripted/script.ts";

const endless = uniqueSleep();
const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 12\n`;
let world, parts;

beforeAll(async () => {
  parts = createRepo({
    "README.md": "Old\n",
    ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n",
    ".gitmodules": '[submodule "lib"]\n\tpath = lib\n\turl = ../lib.git\n',
    "model.bin": POINTER,
  });
  git(parts, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},lib`);
  git(parts, "commit", "-qm", "Add a submodule");
  world = await startWorld({
    files: { ...SAMPLE_FILES, ".gitignore": "*.log\n" },
    config: ({ repo }) => ({
      sandbox: { maxSetupMinutes: 0.01 },
      repos: { parts: { url: parts }, endless: { url: repo, setup: `setsid ${endless} & ${endless}` } },
    }),
  });
});
afterAll(() => world?.stop());

const folderOf = ({ thread }) => join(world.server.home, "workspaces", thread);
const diffOf = async ({ id }) => (await world.admin.call("runs.diff", { id })).diff;
const filesIn = (diff) => [...diff.matchAll(/^diff --git a\/.* b\/(.*)$/gm)].map(([, path]) => path);
const notesOf = async ({ id }) => (await world.admin.events(id, "note")).map(({ text }) => text).join("\n");
const toldIn = (request) =>
  request.messages
    .filter(({ role }) => role === "user")
    .map(({ text }) => text)
    .join("\n");

async function play(input, ...steps) {
  const { run, requests } = await world.play({ repo: "app", ...input }, ...steps, "Done.");
  expect(run).toMatchObject({ status: "succeeded" });
  return { ...run, told: toldIn(requests[0]), system: requests[0].system, last: resultsIn(requests.at(-1)).at(-1) };
}

test("a run's diff has its own work, committed or not, and nothing of ours is in the checkout", async () => {
  const first = await play(
    {},
    edit("src/sum.js", "a - b", "a + b"),
    bash("git commit -qam Fix; echo new > 'é f.txt'; echo x > skip.log; rm README.md"),
  );
  expect(filesIn(await diffOf(first))).toEqual(["README.md", "src/sum.js", "é f.txt"]);
  const second = await play(
    { thread: first.thread },
    bash("echo more >> 'é f.txt'; git for-each-ref --format='%(refname)' | grep -v origin; git fsck 2>&1"),
  );
  expect(await diffOf(second)).toMatch(/^diff[^@]+@@ -1 \+1,2 @@\n new\n\+more\n$/);
  expect(second.last).toBe(`refs/heads/main\nrefs/heads/${first.branch}\n`);
  expect(second.told).not.toContain("restored");
  const stranger = await world.server.addUser("stranger");
  await expect(stranger.call("runs.diff", { id: first.id })).rejects.toMatchObject({ status: 404 });
});

test("a diff past its limit is cut at a line, and a file past the checkpoint's is named as lost", async () => {
  const run = await play({}, bash("seq 600000 > numbers; head -c 30000000 /dev/zero > large; git init -q inner"));
  expect(await world.admin.call("runs.diff", { id: run.id })).toMatchObject({
    truncated: true,
    diff: expect.stringMatching(/\n\+\d+\n$/),
  });
  rmSync(folderOf(run), { recursive: true });
  const next = await play({ thread: run.thread }, bash("wc -l < numbers"));
  expect(next.last).toBe("600000\n");
  expect(next.told).toContain("are lost: inner/, large.");
});

test.each(FEATURE_HARNESSES)(
  "on %s, a deleted workspace comes back whole, and both the person and the model are told",
  async (channel) => {
    const state =
      "git log --format=%s; git branch; git stash list --format=%s; git status --porcelain; cat draft.txt; ls -l run.sh link | cut -c1-4";
    const first = await play(
      { channel },
      bash("echo 1 > one; git add one; git commit -qm One; git branch side; echo s >> one; git stash -q"),
      bash(`echo draft > draft.txt; touch run.sh; chmod +x run.sh; ln -s one link; rm check.mjs; ${state}`),
    );
    rmSync(folderOf(first), { recursive: true });
    const second = await play({ channel, thread: first.thread }, bash(state));
    expect(second.last).toBe(first.last);
    for (const words of [second.told, await notesOf(second)]) expect(words).toMatch(/was restored.*draft\.txt/);
    expect(second.told).not.toContain("may be lost");
    expect(await diffOf(second)).toBe("");
  },
);

test("a copy that is older than the checkpoint gives way to it", async () => {
  const first = await play({}, bash("echo old > file; touch gone"));
  const saved = join(scratchFolder(), "copy");
  // As when the thread's next turn runs on another node.
  renameSync(folderOf(first), saved);
  await play({ thread: first.thread }, bash("echo new > file; rm gone"));
  rmSync(folderOf(first), { recursive: true });
  renameSync(saved, folderOf(first));
  expect((await play({ thread: first.thread }, bash("cat file; test -e gone || echo none"))).last).toBe("new\nnone\n");
});

test("a follow-up has what a person pushed to the branch, and its diff does not", async () => {
  const first = await play({}, bash("git commit -q --allow-empty -m Start; git push"));
  const theirs = scratchFolder();
  git(theirs, "clone", "-q", "-b", first.branch, world.repo, ".");
  commit(theirs, { theirs: "hello\n" });
  git(theirs, "push", "-q");
  const second = await play({ thread: first.thread }, bash("cat theirs"));
  expect([second.last, await diffOf(second)]).toEqual(["hello\n", ""]);
});

test.each(FEATURE_HARNESSES)(
  "on %s, submodules and LFS files that cannot be fetched are named, and left as they are",
  async (channel) => {
    const run = await play(
      { channel, repo: "parts" },
      bash("echo New > README.md; git add -A; git commit -qm Readme; git push"),
    );
    expect(await notesOf(run)).toMatch(/submodules.*: lib\..*LFS.*: model\.bin\./s);
    expect(run.system).toMatch(/Skipped submodules, whose folders are empty: lib\./);
    expect(git(parts, "diff", "--name-only", "main", run.branch)).toBe("README.md");
    expect(filesIn(await diffOf(run))).toEqual(["README.md"]);
  },
);

test("a parent and its child write at once, each in a workspace of its own", async () => {
  const child = world.model.script(
    bash("test -e parent || touch child; git add -A; git commit -qm Child; git push"),
    "Done.",
  );
  const parent = await play(
    {},
    bash("touch parent"),
    call("start_run", { agent: "coding", text: child.text }),
    (request) => call("follow_run", { id: /run_\w+/.exec(resultsIn(request).at(-1))[0] }),
    bash("git status --porcelain; git fetch -q; git log -1 --format=%s origin/$(git branch --show-current)"),
  );
  expect(parent.last).toBe("?? parent\nChild\n");
  const { runs } = await world.admin.call("runs.list", { parent: parent.id });
  expect([filesIn(await diffOf(parent)), filesIn(await diffOf(runs[0]))]).toEqual([["parent"], ["child"]]);
});

test("an endless setup is tried once, named, and leaves no process", async () => {
  const { run } = await world.play({ repo: "endless" }, bash("true"));
  expect(run).toMatchObject({
    status: "failed",
    error: expect.stringMatching(/^The setup command of endless was stopped after 0.01 minutes/),
  });
  expect((await notesOf(run)).match(/Running the repo's setup/g)).toHaveLength(1);
  await expect.poll(() => isRunning(endless)).toBe(false);
});

test("after a kill a live run goes on from its checkpoint, leftovers go, and idle workspaces are put away", async () => {
  const sleep = uniqueSleep();
  const idle = await play({ repo: createRepo() }, bash("echo saved > saved"));
  const tooLarge = await play({}, bash("git init -q inner"));
  // Only a call that may write is listed as lost.
  const interrupted = `${sleep}; touch late`;
  const { text, requests } = world.model.script(
    bash("echo early > early"),
    bash(interrupted),
    bash("cat early"),
    "Done.",
  );
  const live = await world.admin.call("ask", { text, repo: "app" });
  await expect.poll(async () => isRunning(sleep) && filesIn(await diffOf(live))).toEqual(["early"]);
  await world.server.stop("SIGKILL");
  await expect.poll(() => isRunning(sleep)).toBe(false);

  const { home } = world.server;
  rmSync(folderOf(live), { recursive: true });
  rmSync(JSON.parse(readFileSync(join(folderOf(idle), "ready"), "utf8")).mirror.folder, { recursive: true });
  writeFiles(home, { "trash/old/file": "", "workspaces/run_left/tree/file": "" });
  writeFiles(folderOf(idle), { "tree/unsaved": "unsaved\n" });
  world.server.writeConfig({ ...world.config, sandbox: { idleHours: 0.0001 } });
  await world.server.start();

  expect(await world.admin.ended(live.id)).toMatchObject({ status: "succeeded" });
  expect(resultsIn(requests.at(-1)).at(-1)).toBe("early\n");
  expect(toldIn(requests.at(-1))).toMatch(new RegExp(`restored.*early.*may be lost.*- bash ${interrupted}`, "s"));
  expect(filesIn(await diffOf(live))).toEqual(["early"]);

  await expect.poll(() => readdirSync(join(home, "workspaces"))).toEqual([tooLarge.thread]);
  expect(existsSync(join(home, "trash/old"))).toBe(false);
  expect((await play({ thread: idle.thread, repo: undefined }, bash("cat saved unsaved"))).last).toBe(
    "saved\nunsaved\n",
  );
});
