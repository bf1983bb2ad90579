import { randomBytes } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { commit, createRepo, git, SAMPLE_FILES, scratchFolder, writeFiles } from "#e2e/support/files.ts";
import { MODEL_KEY, resultsIn } from "#e2e/support/model.ts";
import { query, startPostgres } from "#e2e/support/postgres.ts";
import { heldStep, startScript, userMessagesIn, waitForEvent } from "#e2e/support/runs.ts";
import { Switchboard, until } from "#e2e/support/server.ts";
import { HARNESSES, startWorld } from "#e2e/support/world.ts";
import { bash } from "#features/demo/scripted/script.ts";

const WORK = bash("echo one > one; git add one; git commit -qm One; echo edit >> README.md; echo draft > draft");
const STATE = bash("git log -1 --format=%s; git status --porcelain; cat one draft old; tail -n 1 README.md");
const WHOLE = "One\n M README.md\n?? draft\none\ndraft\nold\nedit\n";
const LARGE = randomBytes(200_000).toString("hex");

let world, postgres;
const sql = (...args) => query(postgres.url, ...args);

beforeAll(async () => {
  postgres = await startPostgres();
  world = await startWorld({ env: { DATABASE_URL: postgres.url } });
});
afterAll(async () => {
  await world?.stop();
  await postgres?.stop();
});

/** A repo with some history, for a test that rewrites it. */
function repoWithHistory() {
  const repo = createRepo({ ...SAMPLE_FILES, large: LARGE });
  commit(repo, { old: "older\n" });
  commit(repo, { old: "old\n" });
  return repo;
}

/** Replaces the default branch with a commit that shares no history with it, as a force-push does. */
function rewrite(repo) {
  git(repo, "checkout", "-q", "--orphan", "rewritten");
  commit(repo, { old: "new\n" });
  git(repo, "branch", "-M", "main");
}

async function play(server, input, ...steps) {
  const { text, requests } = world.model.script(...steps, "Done.");
  const run = await server.admin.ask({ text, ...input });
  expect(run).toMatchObject({ status: "succeeded" });
  return { ...run, told: userMessagesIn(requests[0]).join("\n"), last: resultsIn(requests.at(-1)).at(-1) };
}

const folderOf = ({ thread }, { home } = world.server) => join(home, "workspaces", thread);
const warningsOf = async (id) =>
  (await world.admin.events(id, "note")).filter(({ warning }) => warning).map(({ text }) => text);
const remove = (folder) => rmSync(folder, { recursive: true });
const baseIsStored = ({ repo }) =>
  until(async () => (await sql("SELECT 1 FROM base_packs WHERE repo = $1 AND commit IS NOT NULL", [repo])).length > 0);

test("a backup alone restores unpushed work after a force-push, on each harness", async () => {
  const repo = repoWithHistory();
  const runs = [];
  for (const channel of HARNESSES) {
    runs.push({ channel, ...(await play(world.server, { channel, repo }, WORK)) });
    commit(repo, { later: channel });
  }
  await until(async () => (await sql("SELECT 1 FROM base_packs WHERE commit IS NOT NULL")).length === runs.length);
  // The file that both bases have is stored once, and in no checkpoint.
  const large =
    "SELECT length(pack) > 100000 AS large FROM base_packs UNION ALL SELECT length(pack) > 100000 FROM snapshots";
  expect((await sql(large)).filter(({ large }) => large)).toHaveLength(1);

  // Release 0.1.0 stored no bases, so the export must find them in the mirror.
  await sql("DELETE FROM base_packs");
  rewrite(repo);
  const file = join(scratchFolder(), "backup.jsonl.gz");
  expect(await world.admin.call("backup.export", { file })).toMatchObject({ incomplete: [] });
  const fresh = new Switchboard({ config: world.config, env: { MODEL_KEY } });
  expect(await fresh.cli(["backup", "import", file])).toMatchObject({ code: 0 });
  await fresh.start();
  try {
    for (const { channel, thread, branch } of runs) {
      const restored = await play(fresh, { channel, thread }, STATE);
      expect(restored.last).toBe(WHOLE);
      expect(restored.told).toMatch(/was restored.*history has been rewritten/s);

      remove(folderOf(restored, fresh));
      expect((await play(fresh, { channel, thread }, STATE)).last).toBe(WHOLE);
      await play(fresh, { channel, thread }, bash("git rebase -q --autostash --onto origin/main HEAD~; git push"));
      expect(git(repo, "diff", "--name-only", "main", branch)).toBe("one");
    }
  } finally {
    await fresh.stop();
  }
});

test("a base is freed when nothing builds on it, and a later one that shared its files still restores", async () => {
  const repo = repoWithHistory();
  commit(repo, { dropped: randomBytes(200_000).toString("hex") });
  const first = await play(world.server, { repo }, WORK);
  git(repo, "rm", "-q", "dropped");
  commit(repo, { later: "later\n" });
  const run = await play(world.server, { repo }, WORK);
  const stored = () => sql("SELECT length(pack) AS size FROM base_packs WHERE repo = $1 ORDER BY id", [run.repo]);
  await until(async () => (await stored()).length === 2);
  const [{ size: withBoth }] = await stored();

  await world.admin.call("threads.delete", { id: first.thread });
  await world.server.stop();
  rewrite(repo);
  for (const folder of [folderOf(run), join(world.server.home, "mirrors")]) remove(folder);
  await world.server.start();
  await until(async () => (await stored()).length === 1);
  expect((await stored())[0].size).toBeLessThan(withBoth * 0.6);
  expect((await play(world.server, { thread: run.thread }, STATE)).last).toBe(WHOLE);
});

test("an export names the workspaces whose bases are nowhere on this node", async () => {
  const run = await play(world.server, { repo: repoWithHistory() }, WORK);
  await baseIsStored(run);
  await sql("DELETE FROM base_packs WHERE repo = $1", [run.repo]);
  remove(join(world.server.home, "mirrors"));
  const { stdout } = await world.server.cli(["backup", "export", join(scratchFolder(), "backup.jsonl.gz")]);
  expect(stdout).toContain(run.thread);
});

test.each([
  ["deleted", (repo, branch) => git(repo, "branch", "-D", branch)],
  ["rewritten", (repo, branch) => git(repo, "branch", "-f", branch, "main")],
])("a node with no old mirror restores a thread whose branch was %s", async (_, change) => {
  const repo = repoWithHistory();
  const run = await play(world.server, { repo }, WORK, bash("git push"));
  await baseIsStored(run);
  rewrite(repo);
  change(repo, run.branch);
  for (const folder of [folderOf(run), join(world.server.home, "mirrors")]) remove(folder);
  expect((await play(world.server, { thread: run.thread }, STATE)).last).toBe(WHOLE);
});

test("a kept workspace gets back the history that its mirror has lost, and keeps its ignored files", async () => {
  const repo = repoWithHistory();
  git(repo, "tag", "first", "HEAD~2");
  const run = await play(
    world.server,
    { repo },
    WORK,
    bash("mkdir -p .git/info; echo kept > .git/info/exclude; echo kept > kept"),
  );
  await baseIsStored(run);
  rewrite(repo);
  git(repo, "tag", "-d", "first");
  remove(join(world.server.home, "mirrors"));
  expect((await play(world.server, { thread: run.thread }, STATE)).last).toBe(WHOLE);
  const next = await play(world.server, { thread: run.thread }, bash("cat kept; git show origin/main:old"));
  expect([next.last, await warningsOf(next.id)]).toEqual(["kept\nnew\n", []]);
  const [{ size }] = await sql("SELECT max(length(pack)) AS size FROM snapshots WHERE workspace = $1", [run.thread]);
  expect(size).toBeLessThan(10_000);
});

test("what a background process writes after the last call's checkpoint is saved when the run ends", async () => {
  const held = heldStep("Done.");
  const later = bash("touch early; (until [ -e .git/go ]; do sleep 0.05; done; touch late) >/dev/null 2>&1 &");
  const run = await startScript(world, world.admin, { repo: "app" }, later, held.step);
  await waitForEvent(world.admin, run.id, "files_changed");
  writeFiles(folderOf(run), { "tree/.git/go": "" });
  await until(() => existsSync(join(folderOf(run), "tree/late")));
  held.open();
  await world.admin.ended(run.id);
  expect((await world.admin.call("runs.diff", { id: run.id })).diff).toContain("b/late");
});

const TROUBLE = {
  "leave out a large file": ["head -c 30000000 /dev/zero > large", /leave out large/],
  fail: ["echo damaged > .git/index", /A checkpoint failed.*index/s],
};

test.each([
  ["pi", "leave out a large file"],
  ["opencode", "fail"],
])("on %s, when checkpoints %s, the live run tells the person and the model once", async (channel, trouble) => {
  const [command, words] = TROUBLE[trouble];
  const warned = Promise.withResolvers();
  const { id, requests } = await startScript(
    world,
    world.admin,
    { channel, repo: "app" },
    bash(command),
    () => warned.promise.then(() => bash("touch a")),
    bash("touch b"),
    "Done.",
  );
  expect(await until(async () => (await warningsOf(id))[0])).toMatch(words);
  warned.resolve();
  expect(await world.admin.ended(id)).toMatchObject({ status: "succeeded", reply: "Done." });
  expect((await warningsOf(id)).filter((text) => words.test(text))).toHaveLength(1);
  expect(resultsIn(requests.at(-1)).map((output) => words.test(output))).toEqual([false, true, false]);
});
