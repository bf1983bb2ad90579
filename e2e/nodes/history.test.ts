import { hash } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startCluster } from "#e2e/support/cluster.ts";
import { commit, createRepo, git, scratchFolder, writeFiles } from "#e2e/support/files.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { heldStep, startScript, userMessagesIn, waitForEvent } from "#e2e/support/runs.ts";
import { bash, call, edit } from "#features/demo/scripted/script.ts";

let cluster, lib;

beforeAll(async () => {
  lib = createRepo({ "lib.txt": "old\n" });
  cluster = await startCluster({ repos: { lib: { url: lib } } });
});
afterAll(() => cluster?.stop());

const filesIn = (diff) => [...diff.matchAll(/^diff --git a\/.* b\/(.*)$/gm)].map(([, path]) => path);
const diffOf = async (input, api = cluster.admin) => (await api.call("runs.diff", input)).diff;

async function play(input, ...steps) {
  const { run, events } = await cluster.play({ repo: "app", ...input }, ...steps, "Done.");
  expect(run).toMatchObject({ status: "succeeded" });
  return { ...run, events, steps: events.filter(({ type }) => type === "tool_call").map(({ seq }) => seq) };
}

async function fork(api, input, ...steps) {
  const { text, requests } = cluster.model.script(...steps, "Done.");
  const run = await api.call("runs.fork", { text, wait: true, ...input });
  expect(run).toMatchObject({ status: "succeeded" });
  return { ...run, first: requests[0], last: resultsIn(requests.at(-1)).at(-1) };
}

const STATE = bash(
  "git branch --show-current; git log --format=%s; git status --porcelain; cat src/sum.js /repos/lib/lib.txt",
);

const TWO_EDITS = [
  { oldText: "=> a", newText: "=> a +" },
  { oldText: " - b", newText: " b" },
];

test.each([
  ["pi", "opencode"],
  ["opencode", "pi"],
])("each call on %s has its diff, and a fork onto %s goes on from the middle", async (channel, harness) => {
  const original = await play(
    { channel, with: ["lib"] },
    channel === "pi" ? call("edit", { path: "src/sum.js", edits: TWO_EDITS }) : edit("src/sum.js", "a - b", "a + b"),
    bash("git commit -qam Fix; echo draft > draft; echo new > /repos/lib/lib.txt"),
    bash("echo looked"),
    bash("rm draft; git -C /repos/lib checkout -q .; git commit -q --allow-empty -m Later; git push -q"),
  );
  const { id, steps } = original;
  const [, other] = await cluster.nodesOf(id);
  const diffs = await Promise.all(steps.map((step) => diffOf({ id, step }, other.admin)));
  const both = ["draft", "repos/lib/lib.txt"];
  expect(diffs.map(filesIn)).toEqual([["src/sum.js"], both, [], both]);
  expect(original.events).toContainEqual(
    expect.objectContaining({ type: "files_changed", root: "/repos/lib", diff: expect.stringContaining("-old\n+new") }),
  );

  const forked = await fork(other.admin, { id, step: steps[2], harness, model: "chat/m" }, STATE);
  expect(forked).toMatchObject({ harness, harnessScope: "request", model: "chat/m" });
  expect(forked.effects).toEqual([expect.stringContaining("git push")]);
  expect(JSON.stringify(await cluster.admin.events(forked.id, "note"))).toContain("In /repos/lib: The workspace is as");
  expect(forked.branch).not.toBe(original.branch);
  expect(forked.last).toBe(`${forked.branch}\nFix\nStart\n?? draft\nexport const sum = (a, b) => a + b;\nnew\n`);
  // OpenCode's tool takes one replacement, so it is shown pi's call as two.
  expect(resultsIn(forked.first)).toHaveLength(harness === "opencode" ? 4 : 3);
  expect(JSON.stringify(forked.first.body.messages)).not.toContain(harness === "opencode" ? "oldText" : "oldString");
  expect(resultsIn(forked.first).at(-1)).toBe("looked\n");
  expect(userMessagesIn(forked.first).at(-1)).toMatch(/forked.*git push/s);
  expect(await diffOf({ id: forked.id })).toBe("");
  expect(filesIn(await diffOf({ id: forked.id, branch: true }))).toEqual(["draft", "src/sum.js", "repos/lib/lib.txt"]);
  expect(filesIn(await diffOf({ id }))).toEqual(["src/sum.js"]);
  expect(git(cluster.repo, "log", "-1", "--format=%s", original.branch)).toBe("Later");
});

test("a live run can be forked before its first change, and a fork outlives the original", async () => {
  const held = heldStep("Done.");
  const live = await startScript(
    cluster,
    cluster.admin,
    { repo: "app" },
    bash("echo early"),
    bash("touch a"),
    held.step,
  );
  await held.reached;
  const [early, late] = await Promise.all([1, 2].map((n) => waitForEvent(cluster.admin, live.id, "tool_call", n)));
  const forks = [];
  for (const { seq } of [early, late])
    forks.push(await fork(cluster.admin, { id: live.id, step: seq }, bash("git status --porcelain; echo end")));
  expect(forks.map(({ last }) => last)).toEqual(["end\n", "?? a\nend\n"]);
  held.open();
  await cluster.admin.ended(live.id);

  await expect(cluster.admin.call("runs.fork", { id: live.id, step: 1, text: "x" })).rejects.toThrow(
    `The nearest: ${early.seq} (bash)`,
  );
  const stranger = await cluster.server.addUser("stranger");
  await expect(stranger.call("runs.fork", { id: live.id, step: late.seq, text: "x" })).rejects.toMatchObject({
    status: 404,
  });

  await cluster.admin.call("threads.delete", { id: live.thread });
  expect(await cluster.sql('SELECT 1 FROM snapshots WHERE "threadId" = $1', [live.thread])).toEqual([]);
  const { seq } = await waitForEvent(cluster.admin, forks[1].id, "tool_call");
  const again = await fork(cluster.admin, { id: forks[1].id, step: seq }, bash("ls a"));
  expect([resultsIn(again.first)[0], again.last]).toEqual(["early\n", "a\n"]);
});

test("a fork has the repos that the thread had at that step", async () => {
  const { id, steps } = await play(
    {},
    bash("touch a"),
    call("add_repo", { repo: "lib" }),
    bash("git -C /repos/lib push -q"),
  );
  const list = bash("ls -d a /repos/lib/* 2>/dev/null; true");
  const forks = await Promise.all(steps.slice(0, 2).map((step) => fork(cluster.admin, { id, step }, list)));
  expect(forks.map(({ last }) => last.trim().split("\n").sort())).toEqual([["a"], ["/repos/lib/lib.txt", "a"]]);
  // The first fork is told of the later push, so only those who may read that repo can see it.
  expect(await cluster.sql('SELECT repo FROM thread_repos WHERE "threadId" = $1', [forks[0].thread])).toEqual([
    { repo: "lib" },
  ]);
});

test("commits and files in a repo inside the checkout are named as left out, for as long as that is true", async () => {
  const { id, steps, events } = await play(
    {},
    bash("git init -q inner; git -C inner commit -q --allow-empty -m Mine; git add inner; git commit -qm Inner"),
    bash("rm -rf inner/.git"),
    bash("touch inner/unseen"),
  );
  expect(events.filter(({ warning }) => warning).map(({ text }) => text)).toEqual([
    expect.stringContaining("Checkpoints leave out inner,"),
  ]);
  const rows = await cluster.sql('SELECT seq, "leftOut" FROM snapshots WHERE "runId" = $1 ORDER BY id', [id]);
  expect(rows.slice(1)).toEqual([
    { seq: steps[0], leftOut: ["inner"] },
    { seq: steps[1], leftOut: [] },
    { seq: steps[2], leftOut: ["inner"] },
  ]);
});

test("an untouched LFS file is no change, and one that was committed but not pushed is kept whole", async () => {
  const oid = hash("sha256", "weights\n");
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize 8\n`;
  const repo = createRepo({ ".gitattributes": "*.bin filter=lfs -text\n", "a.bin": pointer, "b.bin": pointer });
  writeFiles(repo, { [`.git/lfs/objects/${oid.slice(0, 2)}/${oid.slice(2, 4)}/${oid}`]: "weights\n" });
  const { id, steps } = await play(
    { repo },
    bash("echo tuned > b.bin; touch -d '1 minute ago' b.bin; git commit -qam Tune; touch a.bin"),
  );
  expect(filesIn(await diffOf({ id }))).toEqual(["b.bin"]);
  const forked = await fork(cluster.admin, { id, step: steps[0] }, bash("git status --porcelain; cat a.bin b.bin"));
  expect(forked.last).toBe("weights\ntuned\n");
});

test("a run's diff leaves out what it took in from other people, and `runs pull` gets its branch", async () => {
  const repo = createRepo();
  const first = await play({ repo }, bash("echo 1 > first; git add -A; git commit -qm First; git push -q"));
  const clone = scratchFolder();
  git(clone, "clone", "-q", repo, ".");
  const pull = () => cluster.server.cli(["runs", "pull", first.id], { cwd: clone });
  expect(await pull()).toMatchObject({ code: 0, stdout: expect.stringContaining(`Switched to ${first.branch}`) });

  const { id } = await play(
    { repo, thread: first.thread },
    bash("echo 2 > second; git add -A; git commit -qm Second"),
    () => {
      commit(clone, { "on-branch": "theirs\n" });
      git(clone, "push", "-q", "origin", "HEAD");
      commit(repo, { "on-main": "theirs\n" });
      return bash("git pull -q --rebase && git merge -q origin/main && git push -q");
    },
  );
  expect(filesIn(await diffOf({ id }))).toEqual(["second"]);
  expect(filesIn(await diffOf({ id, branch: true }))).toEqual(["first", "on-branch", "second"]);
  writeFiles(clone, { ".git/info/exclude": "second\n", second: "mine\n" });
  expect(await pull()).toMatchObject({ code: 1, stderr: expect.stringContaining("would be overwritten") });
  expect(readFileSync(join(clone, "second"), "utf8")).toBe("mine\n");
  rmSync(join(clone, "second"));
  expect(await pull()).toMatchObject({ code: 0 });
  expect(readFileSync(join(clone, "second"), "utf8")).toBe("2\n");

  const rebased = await play({ repo, thread: first.thread }, () => {
    commit(repo, { later: "theirs\n" });
    return bash("git fetch -q && git rebase -q origin/main && echo 3 > third");
  });
  expect(filesIn(await diffOf({ id: rebased.id }))).toEqual(["third"]);
});

test("storage grows with what changed, and history outlasts the agent's git, a restart and the node's disk", async () => {
  const lines = Array.from({ length: 6 }, (_, index) => `line ${index}`);
  const { id, thread, steps } = await play(
    {},
    bash("head -c 1500000 /dev/urandom | base64 > large; git add large; git update-index --assume-unchanged README.md"),
    {
      calls: lines.flatMap((line) => bash(`echo ${line} >> large; echo ${line} >> README.md`).calls),
    },
    call("write", { path: "last", content: "last\n" }),
    bash("git rm -qf --cached large; git gc -q --prune=now"),
  );
  const [{ size }] = await cluster.sql("SELECT sum(length(pack))::int AS size FROM snapshots WHERE workspace = $1", [
    thread,
  ]);
  expect(size).toBeLessThan(1_700_000);

  const [node] = cluster.nodes.slice(1);
  await node.stop();
  for (const folder of ["workspaces", "mirrors"]) rmSync(join(node.home, folder), { recursive: true, force: true });
  await node.start();
  expect((await diffOf({ id, step: steps[3] }, node.admin)).match(/^[-+]line.*/gm)).toEqual(["+line 2", "+line 2"]);
  const forked = await fork(node.admin, { id, step: steps[3] }, bash("tail -qn 1 large README.md; ls last 2>&1"));
  expect(forked.last).toMatch(/^line 2\nline 2\n.*No such file/);
});
