import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { commit, createRepo, git, scratchFolder, writeFiles } from "#e2e/support/files.ts";
import { resultsIn } from "#e2e/support/model.ts";
import { FEATURE_HARNESSES, startWorld } from "#e2e/support/world.ts";
import { bash } from "#features/demo/scripted/script.ts";

let world;
beforeAll(async () => {
  world = await startWorld();
});
afterAll(() => world?.stop());

const push = (file) => `echo ${file} > ${file} && git add -A && git commit -qm ${file} && git push -q && echo pushed`;
const read = (folder, file) => readFileSync(join(folder, file), "utf8");

async function ask({ words = "", ...input }, command) {
  const { text, requests } = world.model.script(bash(command), "Done.");
  const run = await world.admin.ask({ ...input, text: `${words} ${text}` });
  expect(run).toMatchObject({ status: "succeeded" });
  return { ...run, system: requests[0].system, output: resultsIn(requests.at(-1)).at(-1) };
}

/** Runs the command in a run's warning as printed, from some other folder. */
function getCommits({ warnings }) {
  const [, command] = /Get the commits with `(.+)`/.exec(warnings.join("\n"));
  const identity = { GIT_COMMITTER_NAME: "a", GIT_AUTHOR_NAME: "a", EMAIL: "a@example.test" };
  execFileSync("sh", ["-c", command], { cwd: scratchFolder(), env: { ...process.env, ...identity }, stdio: "pipe" });
}

test.each(FEATURE_HARNESSES)(
  "on %s, a person can try the branch, commit on it and leave it, and the thread goes on",
  async (channel) => {
    const repo = join(scratchFolder(), "Ann's repo");
    renameSync(createRepo({ "AGENTS.md": "The real guide\n" }, "develop"), repo);
    git(repo, "branch", "main");
    git(repo, "config", "receive.denyCurrentBranch", "updateInstead");
    const first = await ask({ repo, channel, words: "Fix the date test" }, `echo Planted > AGENTS.md; ${push("one")}`);
    const { thread, branch } = first;
    expect(branch).toMatch(/^switchboard\/fix-date-test-[0-9a-f]{4}$/);
    const delivered = (commits) => [{ base: "develop", branch, commits, unpushed: 0, uncommitted: 0 }];

    git(repo, "switch", branch);
    writeFiles(repo, { draft: "Mine\n" });
    const second = await ask({ thread }, push("two"));
    expect(second.deliveries).toMatchObject(delivered(2));
    expect(second.system).toContain("The real guide");
    expect(git(repo, "status", "--porcelain")).toBe("?? draft");
    expect(git(repo, "log", "-1", "--format=%s")).toBe("one");

    // A new thread starts from what is checked out, but not under its rules.
    const other = await ask({ repo, channel }, "ls; git branch --list develop");
    expect(other.deliveries).toMatchObject([{ base: branch, commits: 0, unpushed: 0 }]);
    expect(other.output).toMatch(/one[\s\S]*develop/);
    expect(other.system).toContain("The real guide");
    expect(other.system).not.toContain("Planted");

    commit(repo, {}, "mine");
    git(repo, "switch", "main");
    const third = await ask({ thread }, push("three"));
    expect(third.deliveries).toMatchObject(delivered(3));
    expect(git(repo, "log", "-1", "--format=%s", branch)).toBe("mine");
    getCommits(third);
    expect(["draft", "two", "three"].map((file) => read(repo, file))).toEqual(["Mine\n", "two\n", "three\n"]);

    git(repo, "switch", "main");
    const fourth = await ask({ thread }, `cat draft && ${push("four")}`);
    expect(fourth.output).toMatch(/Mine\s+pushed/);
    expect(fourth).toMatchObject({ warnings: [], deliveries: delivered(6) });
    expect(git(repo, "log", "-1", "--format=%s", branch)).toBe("four");
    expect(git(repo, "for-each-ref", "refs/switchboard")).toBe("");
  },
);

test("a branch in another worktree is left alone, and the command also follows a rewritten history", async () => {
  const { thread, branch } = await ask({ repo: "app" }, push("one"));
  const worktree = join(scratchFolder(), "try");
  git(world.repo, "worktree", "add", worktree, branch);
  const amend = "echo new > one && git commit -qa --amend -m better && git push -qf";
  const amended = await ask({ thread }, `${push("zero")} && git reset -q --hard HEAD~ && ${amend} && ${push("two")}`);
  expect(amended).toMatchObject({ warnings: [expect.stringContaining("is checked out")] });
  expect(existsSync(join(worktree, "two"))).toBe(false);
  getCommits(amended);
  expect(git(worktree, "log", "--format=%s")).toBe("two\nbetter\nStart");
  expect(read(worktree, "one")).toBe("new\n");
});

test.each(FEATURE_HARNESSES)(
  "on %s, a branch named switchboard is no obstacle, even if it comes later",
  async (channel) => {
    const repo = createRepo();
    const early = await ask({ repo, channel }, "echo x > kept && git add -A && git commit -qm kept");
    git(repo, "branch", "switchboard");
    const late = await ask({ thread: early.thread }, push("one"));
    expect(late.branch).toBe(early.branch.replace("/", "-"));
    expect(git(repo, "log", "--format=%s", late.branch)).toBe("one\nkept\nStart");
    expect(late.system).toContain(`Branch: ${late.branch}`);

    const fresh = await ask({ repo, channel, words: "Add one" }, push("one"));
    expect(fresh.branch).toMatch(/^switchboard-add-one-[0-9a-f]{4}$/);
    expect(fresh.deliveries).toMatchObject([{ branch: fresh.branch, commits: 1 }]);

    // The gate must know the new name too, on the very run that renames the branch.
    git(repo, "branch", "-D", "switchboard");
    const { thread, branch } = await ask({ repo, channel }, "true");
    git(repo, "branch", "switchboard");
    const byName = await ask({ thread }, `git push -q origin HEAD:${branch.replace("/", "-")} && echo pushed`);
    expect(byName.output).toMatch(/^pushed/);
  },
);

test("a thread whose base is deleted says so, and never falls back on its own branch", async () => {
  const repo = createRepo();
  git(repo, "switch", "-c", "topic");
  const { thread, branch } = await ask({ repo }, push("one"));
  git(repo, "switch", branch);
  git(repo, "branch", "-D", "topic");
  const next = await ask({ thread }, "true");
  expect(next.warnings).toEqual(["The thread's base, topic, is gone from the repo. Its base is now main."]);
  expect(next.deliveries).toMatchObject([{ base: "main", commits: 1 }]);
});

test("a new prefix names new threads, and old ones keep their branch", async () => {
  const old = await ask({ repo: "app" }, "true");
  world.server.writeConfig({ ...world.config, git: { branchPrefix: "bots/sb" } });
  await world.admin.call("config.reload");
  expect((await ask({ thread: old.thread }, "true")).branch).toBe(old.branch);
  expect((await ask({ repo: "app", words: "Tidy up" }, push("one"))).branch).toMatch(/^bots\/sb\/tidy-up-[0-9a-f]{4}$/);
});
