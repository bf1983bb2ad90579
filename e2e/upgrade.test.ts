// Opens what a release stored. `upgrade/make-fixtures.ts` had that release write the fixtures.
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { cpSync, globSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { zstdDecompressSync } from "node:zlib";
import { PgBoss } from "pg-boss";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { git, ROOT, scratchFolder } from "#e2e/support/files.ts";
import { MODEL_KEY, resultsIn, startModel } from "#e2e/support/model.ts";
import { query, startPostgres } from "#e2e/support/postgres.ts";
import { Switchboard } from "#e2e/support/server.ts";
import { HARNESSES } from "#e2e/support/world.ts";
import { importFrom } from "#features/backup/import.ts";
import { bash } from "#features/demo/scripted/script.ts";
import { isRoot, NOBODY } from "#machine/sandbox/bubblewrap.ts";
import { migrate, readMigrations } from "#platform/db/migrate.ts";
import { openPostgres } from "#platform/db/postgres.ts";
import { configFor, fixture, MIRROR_MARK, readStored, VERSION } from "./upgrade/release.ts";

const MIGRATIONS = readMigrations(join(ROOT, "prisma/migrations"));

let model;
let postgres;
beforeAll(async () => {
  [model, postgres] = await Promise.all([startModel(), startPostgres()]);
});
afterAll(async () => {
  model?.close();
  await postgres?.stop();
});

function unpack(database) {
  const folder = scratchFolder("release");
  const input = zstdDecompressSync(readFileSync(fixture(`${database}.tar.zst`)));
  // With their old times, the workspaces would be put away as idle.
  execFileSync("tar", ["-x", "--touch"], { cwd: folder, input });
  git(folder, "clone", "-q", "--mirror", "repo.bundle", "repo.git");
  const facts = JSON.parse(readFileSync(join(folder, "facts.json"), "utf8"));
  return { folder, repo: join(folder, "repo.git"), backup: join(folder, "backup.jsonl.gz"), ...facts };
}

/** Lays the data folder out as the release would have, had it run at this path with this repo. */
async function placeDataFolder({ folder, repo }, { home, env }) {
  rmSync(home, { recursive: true, force: true });
  renameSync(join(folder, "home"), home);
  const mirror = join(home, "mirrors", hash("sha256", repo).slice(0, 16));
  cpSync(join(folder, "mirror"), mirror, { recursive: true });
  for (const workspace of globSync(join(home, "workspaces/*"))) {
    const marker = join(workspace, "ready");
    writeFileSync(marker, readFileSync(marker, "utf8").replace(MIRROR_MARK, mirror));
    if (isRoot) execFileSync("chown", ["-R", `${NOBODY}:${NOBODY}`, "tree", "home", "scratch"], { cwd: workspace });
  }
  if (env.DATABASE_URL) await query(env.DATABASE_URL, readFileSync(join(folder, "database.sql"), "utf8"));
}

async function importBackup({ backup }, server) {
  expect(await server.cli(["backup", "import", backup])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Read \d+ rows/),
  });
}

test("the released migration is unchanged, and comes first", () => {
  const [{ name, sql }] = MIGRATIONS;
  expect([name, hash("sha256", sql)]).toEqual([
    "20270101083105_init",
    "92a827edcc35941a0944b79feec295439ed4fce139958703d6502a6bbe736f49",
  ]);
});

describe.each([
  { what: "data folder", writtenOn: "embedded", openedOn: "embedded", open: placeDataFolder },
  { what: "data folder", writtenOn: "postgres", openedOn: "postgres", open: placeDataFolder },
  { what: "backup", writtenOn: "embedded", openedOn: "postgres", open: importBackup },
  { what: "backup", writtenOn: "postgres", openedOn: "embedded", open: importBackup },
])(`a $what of ${VERSION}, from $writtenOn to $openedOn`, ({ what, writtenOn, openedOn, open }) => {
  let release;
  let server;
  let ada;
  beforeAll(async () => {
    release = unpack(writtenOn);
    const env = { MODEL_KEY, ...(openedOn === "postgres" && { DATABASE_URL: await postgres.createDatabase() }) };
    server = new Switchboard({ config: configFor(model, release.repo), env });
    await open(release, server);
    await server.start();
    ada = server.as(release.token);
  });
  afterAll(() => server?.stop());

  test("has its users, tokens, settings, memories, schedules and records", async () => {
    const runIds = release.stored.runs.map(({ id }) => id);
    expect(await readStored(server.admin, ada, runIds)).toMatchObject(release.stored);
    await expect(server.as(release.disabledToken).call("runs.list")).rejects.toMatchObject({ status: 401 });
  });

  test("gets no budget that it did not ask for", async () => {
    expect((await server.admin.call("budgets.list")).standings).toEqual([]);
  });

  test.each(HARNESSES)("continues a thread on %s, with its history, work and branch", async (harness) => {
    const { thread } = release.stored.runs.find((run) => run.harness === harness);
    const branch = `switchboard/${thread}`;
    // Someone is trying the thread's work, and the release stored no base.
    git(release.repo, "symbolic-ref", "HEAD", `refs/heads/${branch}`);
    const { text, requests } = model.script(
      bash("git branch --show-current; git log --format=%s; git status --short --ignored"),
      bash('git add -A && git commit -qm "After the upgrade" && git push -q origin HEAD'),
      "Finished.",
    );
    const run = await ada.ask({ text, thread });
    expect(run).toMatchObject({
      status: "succeeded",
      harness,
      thread,
      branch,
      deliveries: [{ base: "main", commits: 3 }],
    });

    const [first] = requests;
    const history = first.messages.map((message) => message.text).join("\n");
    for (const said of ["Begin the work.", "I will start", "All saved: ünï ✓", "The password is marmalade."])
      expect(history).toContain(said);
    expect(first.system).toContain("Sign every answer with Ada's initials.");

    // Only the release's own workspace has the ignored file. A checkpoint leaves it out.
    const ignored = what === "data folder" ? ["!! ignored.txt"] : [];
    expect(resultsIn(requests[1]).at(-1).trim().split("\n")).toEqual([
      ...[branch, "Unpushed work", "Pushed work", "Start"],
      ...[" M README.md", "?? untracked.txt", ...ignored],
    ]);
    const pushed = ["pushed.txt", "unpushed.txt", "untracked.txt", "README.md"].map((file) => `${branch}:${file}`);
    expect(git(release.repo, "show", ...pushed)).toBe("pushed\nunpushed\nuntracked\n# Sample\nchanged");
  });
});

test("a backup's rows go through a later migration that changes data", async () => {
  const later = {
    name: "99990101000000_later",
    sql: `CREATE TABLE "initials" ("letter" text NOT NULL);
      INSERT INTO initials SELECT left(name, 1) FROM users WHERE name IN ('ada', 'grace');
      ALTER TABLE users ADD COLUMN loud text;
      UPDATE users SET loud = upper(name);
      ALTER TABLE users ALTER COLUMN loud SET NOT NULL;`,
  };
  const sql = await openPostgres(await postgres.createDatabase());
  await migrate(sql, [...MIGRATIONS, later]);
  const queue = await new PgBoss({ ...sql.queueOptions, supervise: false, schedule: false }).start();
  onTestFinished(() => queue.stop({ graceful: false }).then(() => sql.close()));

  await importFrom({ sql, queue }, unpack("postgres").backup, [...MIGRATIONS, later]);
  expect(await sql.query("SELECT letter FROM initials ORDER BY 1")).toEqual([{ letter: "a" }, { letter: "g" }]);
  expect(await sql.query("SELECT loud FROM users WHERE name = 'ada'")).toEqual([{ loud: "ADA" }]);
});
