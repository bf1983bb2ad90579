// Has a release write the data that e2e/upgrade.test.ts opens:
//   node e2e/upgrade/make-fixtures.ts <a checkout of the release, after `npm ci`>
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, globSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { constants, gunzipSync, zstdCompressSync } from "node:zlib";
import { createRepo, git, SAMPLE_FILES, scratchFolder } from "#e2e/support/files.ts";
import { MODEL_KEY, startModel } from "#e2e/support/model.ts";
import { startPostgres } from "#e2e/support/postgres.ts";
import { Switchboard } from "#e2e/support/server.ts";
import { bash } from "#features/demo/scripted/script.ts";
import { findProgram } from "#machine/sandbox/bubblewrap.ts";
import { configFor, DATABASES, fixture, MIRROR_MARK, readStored } from "./release.ts";

const release = resolve(process.argv[2]);

/** Leaves one of each: a pushed commit, an unpushed one, a changed file, a new file and an ignored one. */
const WORK = `
echo pushed > pushed.txt && git add -A && git commit -qm "Pushed work" && git push -q origin HEAD
echo unpushed > unpushed.txt && git add -A && git commit -qm "Unpushed work"
echo changed >> README.md && echo untracked > untracked.txt && echo ignored > ignored.txt && echo "All saved: ünï ✓"`;

async function use(server, model) {
  const { admin } = server;
  const ada = await server.addUser("ada");
  const { token } = await admin.call("tokens.create", { user: "ada", expires: "never" });
  const revoked = await server.addUser("grace", { admin: true });
  await admin.call("users.disable", { name: "grace" });
  await admin.call("users.grant", { name: "ada", grants: ["metrics:read"] });
  await ada.call("config.set", { scope: "me", instructions: "Sign every answer with Ada's initials." });
  await admin.call("config.set", { scope: "channel", channel: "pi", instructions: "Keep commits small." });
  await ada.call("memory.add", { text: "Prefers tabs to spaces, “always”.", category: "preference" });
  await ada.call("schedules.add", { cron: "0 9 29 2 *", timezone: "Europe/Berlin", text: "Say what day it is." });

  const runIds = [];
  for (const channel of ["pi", "opencode"]) {
    const { text } = model.script(bash(WORK, "I will start with the files."), "The password is marmalade.");
    const run = await ada.ask({ text: `Begin the work. ${text}`, agent: "coding", repo: "app", channel });
    assert.equal(run.status, "succeeded");
    runIds.push(run.id);
  }
  return { token, disabledToken: revoked.token, stored: await readStored(admin, ada, runIds) };
}

async function make(name, model, postgres) {
  const repo = createRepo({ ...SAMPLE_FILES, ".gitignore": "ignored.txt\n" });
  const env = { MODEL_KEY, ...(postgres && { DATABASE_URL: postgres.url }) };
  const server = await new Switchboard({ config: configFor(model, repo), env, root: release }).start();
  const facts = await use(server, model).finally(() => server.stop());

  const packed = scratchFolder("fixture");
  const home = join(packed, "home");
  // What else the data folder holds is a cache, or belongs to a running server.
  for (const folder of ["mirrors", "workspaces", ...(postgres ? [] : ["database"])])
    cpSync(join(server.home, folder), join(home, folder), { recursive: true, verbatimSymlinks: true });
  const [mirror] = globSync("mirrors/*", { cwd: home });
  renameSync(join(home, mirror), join(packed, "mirror"));
  for (const marker of globSync(join(home, "workspaces/*/ready")))
    writeFileSync(marker, readFileSync(marker, "utf8").replace(join(server.home, mirror), MIRROR_MARK));
  git(repo, "bundle", "create", join(packed, "repo.bundle"), "--all");
  if (postgres) {
    const dump = execFileSync(join(dirname(findProgram("initdb")), "pg_dump"), ["--inserts", "-O", postgres.url]);
    // Lines that start with a backslash are for psql, which the test does without.
    writeFileSync(join(packed, "database.sql"), String(dump).replace(/^\\(un)?restrict .*$/gm, ""));
  }
  const backup = join(packed, "backup.jsonl.gz");
  assert.equal((await server.cli(["backup", "export", backup])).code, 0);
  writeFileSync(join(packed, "facts.json"), JSON.stringify(facts));

  const tar = execFileSync("tar", ["-c", "--owner=0", "--group=0", "--numeric-owner", "--sort=name", "."], {
    cwd: packed,
    maxBuffer: 2 ** 30,
  });
  for (const path of [release, server.folder, repo])
    for (const bytes of [tar, gunzipSync(readFileSync(backup))]) assert(!bytes.includes(path), `${name} holds ${path}`);
  // PostgreSQL's template databases are copies of each other, which only a long window can see.
  const { ZSTD_c_compressionLevel, ZSTD_c_enableLongDistanceMatching, ZSTD_c_windowLog } = constants;
  const params = { [ZSTD_c_compressionLevel]: 17, [ZSTD_c_enableLongDistanceMatching]: 1, [ZSTD_c_windowLog]: 26 };
  writeFileSync(fixture(`${name}.tar.zst`), zstdCompressSync(tar, { params }));
  for (const folder of [packed, server.folder, repo]) rmSync(folder, { recursive: true });
}

mkdirSync(fixture(""), { recursive: true });
const [model, postgres] = await Promise.all([startModel(), startPostgres()]);
try {
  for (const name of DATABASES) await make(name, model, name === "postgres" ? postgres : undefined);
} finally {
  model.close();
  await postgres.stop();
}
