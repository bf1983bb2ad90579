import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { PgBoss } from "pg-boss";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { freeMibIn } from "#core/disk.ts";
import { createRepo, ROOT, scratchFolder } from "#e2e/support/files.ts";
import { blackPng } from "#e2e/support/images.ts";
import { MODEL_KEY, resultsIn, startModel } from "#e2e/support/model.ts";
import { startPostgres } from "#e2e/support/postgres.ts";
import { heldStep, startScript } from "#e2e/support/runs.ts";
import { Switchboard, until } from "#e2e/support/server.ts";
import { exportTo } from "#features/backup/export.ts";
import { importFrom } from "#features/backup/import.ts";
import { bash } from "#features/demo/scripted/script.ts";
import { isRoot } from "#machine/sandbox/bubblewrap.ts";
import { openDurably } from "#platform/db/embedded/durable.ts";
import { openEmbedded } from "#platform/db/embedded/open.ts";
import { PrismaClient } from "#platform/db/generated/client.ts";
import { lockFolder } from "#platform/db/lock.ts";
import { appliedMigrations, migrate, readMigrations } from "#platform/db/migrate.ts";
import { openPostgres } from "#platform/db/postgres.ts";

const MIGRATIONS = readMigrations(join(ROOT, "prisma/migrations"));
const opened = [];
let postgres;
let embedded;
let model;
let config;

const queues = [];
async function withQueue(sql) {
  queues.push(await new PgBoss({ ...sql.queueOptions, supervise: false, schedule: false }).start());
  return { sql, queue: queues.at(-1) };
}

async function onPostgres(url) {
  opened.push(await openPostgres(url ?? (await postgres.createDatabase())));
  return opened.at(-1);
}

beforeAll(async () => {
  [postgres, model, embedded] = await Promise.all([
    startPostgres(),
    startModel(),
    openEmbedded(join(new Switchboard().home, "database"), ROOT),
  ]);
  opened.push(embedded);
  config = {
    defaults: { model: "local/m" },
    repos: { app: { url: createRepo() } },
    providers: { local: { wire: "openai-chat", baseUrl: model.url, apiKeyEnv: "MODEL_KEY" } },
  };
});
afterAll(async () => {
  for (const queue of queues) await queue.stop({ graceful: false });
  for (const sql of opened) await sql.close();
  await postgres?.stop();
  model?.close();
});

describe("the embedded database", () => {
  test("syncs each commit to the disk", async () => {
    const lite = await openDurably(join(new Switchboard().home, "database"));
    await lite.query("CREATE TABLE synced (n int)");
    const sync = vi.spyOn(fs, "fdatasyncSync");
    for (let n = 0; n < 5; n++) await lite.query("INSERT INTO synced VALUES ($1)", [n]);
    expect(sync.mock.calls.length).toBeGreaterThanOrEqual(5);
    sync.mockRestore();
    await lite.close();
  });

  test("keeps nothing of a transaction that failed, and goes on", async () => {
    await embedded.query("CREATE TABLE undone (n int)");
    const insert = "INSERT INTO undone VALUES ($1) RETURNING n";
    expect(await embedded.countPrepared(insert, [1])).toBe(1);
    const failing = embedded.transaction(async (tx) => {
      await tx.query(insert, [2]);
      throw new Error("Given up.");
    });
    await expect(failing).rejects.toThrow("Given up.");
    await expect(embedded.query(insert, ["three"])).rejects.toThrow("invalid input syntax");
    expect(await embedded.countPrepared(insert, [4])).toBe(1);
    expect(await embedded.query("SELECT n FROM undone")).toEqual([{ n: 1 }, { n: 4 }]);
  });

  test("commits writes that come together at once, and fails only a bad one", async () => {
    await embedded.query("CREATE TABLE grouped (n int, tx text DEFAULT pg_current_xact_id())");
    const write = (n) => embedded.countPrepared("INSERT INTO grouped (n) VALUES ($1) RETURNING n", [n]).catch(() => 0);
    expect(await Promise.all([1, 2, 3].map(write))).toEqual([1, 1, 1]);
    expect(await embedded.query("SELECT DISTINCT tx FROM grouped")).toHaveLength(1);
    expect(await Promise.all([4, "five", 6].map(write))).toEqual([1, 0, 1]);
    expect((await embedded.query("SELECT n FROM grouped ORDER BY n")).map(({ n }) => n)).toEqual([1, 2, 3, 4, 6]);
  });

  test("keeps no reply, and finishes the writes that are waiting when it closes", async () => {
    const folder = join(new Switchboard().home, "database");
    const sql = await openEmbedded(folder, ROOT);
    const read = async (count) => {
      for (let n = 0; n < count; n++) await sql.query("SELECT repeat('x', 8000000)");
      return process.memoryUsage.rss();
    };
    const before = await read(10);
    // Kept, they would be 640 MB.
    expect((await read(80)) - before).toBeLessThan(400e6);

    await sql.query("CREATE TABLE last (n int)");
    const insert = "INSERT INTO last VALUES (1) RETURNING n";
    const writes = [sql.query(insert), sql.query(insert), sql.countPrepared(insert, [])];
    await sql.close();
    expect(await Promise.all(writes)).toEqual([[{ n: 1 }], [{ n: 1 }], 1]);
  });

  test("reports a commit that fails", async () => {
    await embedded.query("CREATE TABLE late (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)");
    const db = new PrismaClient({ adapter: embedded.adapter });
    await expect(db.$transaction((tx) => tx.$executeRaw`INSERT INTO late VALUES (1), (1)`)).rejects.toThrow(
      "UniqueConstraintViolation",
    );
  });

  test("is one process's at a time, until that is killed", async () => {
    const home = scratchFolder();
    const script = `import { lockFolder } from "#platform/db/lock.ts"; globalThis.unlock = lockFolder(process.argv[1]); console.log("held"); process.stdin.resume();`;
    const holder = spawn(process.execPath, ["--input-type=module", "-e", script, home], { cwd: ROOT });
    await once(holder.stdout, "data");
    expect(() => lockFolder(home)).toThrow("Another Switchboard is using");
    holder.kill("SIGKILL");
    await once(holder, "exit");
    lockFolder(home)();
  });
});

test("times are right on a PostgreSQL that is not in UTC", async () => {
  const url = await postgres.createDatabase();
  await (await onPostgres(url)).query(`ALTER DATABASE ${new URL(url).pathname.slice(1)} SET timezone = 'Asia/Tokyo'`);
  const db = new PrismaClient({ adapter: (await onPostgres(url)).adapter });
  const noon = new Date("2027-01-01T12:00:00Z");
  expect(
    await db.$queryRaw`SELECT '2027-01-01T12:00:00Z'::timestamptz AS read, extract(epoch FROM ${noon}::timestamptz)::int AS written`,
  ).toEqual([{ read: noon, written: noon / 1000 }]);
});

test("of five nodes that start at once, one migrates, and an older one is refused", async () => {
  const url = await postgres.createDatabase();
  const nodes = [];
  while (nodes.length < 5) nodes.push(await onPostgres(url));
  await Promise.all(nodes.map((sql) => migrate(sql, MIGRATIONS)));
  expect(await appliedMigrations(nodes[0])).toEqual(MIGRATIONS.map(({ name }) => name));
  await expect(migrate(nodes[0], MIGRATIONS.slice(0, -1))).rejects.toThrow("newer Switchboard");
});

describe("a backup", () => {
  const odd = {
    name: "99990101000000_odd",
    sql: `CREATE TABLE "Odd one" (id bigserial PRIMARY KEY, parent bigint REFERENCES "Odd one", "row" text, bytes bytea, json jsonb, list text[],
      at timestamptz, f float8, size int GENERATED ALWAYS AS (length("row")) STORED)`,
  };
  const later = { name: "99990102000000_later", sql: `ALTER TABLE "Odd one" RENAME "row" TO words` };
  const oddRows = (sql) =>
    sql.query(`SELECT to_jsonb(odd) AS odd, json IS NULL AS missing FROM "Odd one" AS odd ORDER BY id`);
  const file = join(scratchFolder(), "odd.gz");
  const text = () => String(gunzipSync(fs.readFileSync(file)));
  let source;
  let from;
  let to;
  let owed;

  beforeAll(async () => {
    source = await onPostgres();
    await migrate(source, [...MIGRATIONS, odd]);
    await source.query(
      `INSERT INTO "Odd one" (parent, "row", bytes, json, list, at, f) VALUES (2, $1, $2, 'null', $3, now(), 0.1), (1, '', '', NULL, '{}', NULL, 1e-300)`,
      ['a "b" \\ (c),\r\n\u2028😀', randomBytes(3000), ["x,y", null, "NULL"]],
    );
    [from, to] = [await withQueue(source), await withQueue(embedded)];
    await from.queue.createQueue("posts", { retryLimit: 12 });
    await from.queue.complete("posts", await from.queue.send("posts", { body: "Sent." }), null, {
      includeQueued: true,
    });
    owed = await from.queue.send("posts", { body: "Owed." });
    await source.query(`INSERT INTO "Odd one" (id, bytes) VALUES (0, $1)`, [randomBytes(200_000)]);
    await source.query("CREATE TABLE neighbour AS SELECT 1 AS n");
    await exportTo(source, file, [...MIGRATIONS, odd]);
  });

  test("carries a table that it was never told of, exactly, and into a newer schema", async () => {
    await importFrom(to, file, [...MIGRATIONS, odd]);
    expect(await oddRows(embedded)).toEqual(await oddRows(source));
    expect(await embedded.query(`INSERT INTO "Odd one" DEFAULT VALUES RETURNING id::int`)).toEqual([{ id: 3 }]);
    await importFrom(to, file, [...MIGRATIONS, odd, later]);
    expect(await embedded.query(`SELECT words FROM "Odd one"`)).toHaveLength(3);
    expect(fs.statSync(file).mode & 0o777).toBe(0o600);
  });

  test("carries the jobs that are owed, in place of those that were there", async () => {
    for (const target of [to, from]) {
      await target.queue.createQueue("runs");
      await target.queue.send("runs", { runId: "run_stale" });
      await importFrom(target, file, [...MIGRATIONS, odd]);
      expect(await target.queue.findJobs("runs")).toEqual([]);
      expect(await target.queue.findJobs("posts")).toMatchObject([
        { id: owed, data: { body: "Owed." }, retryLimit: 12 },
      ]);
    }
  });

  test("takes every table of ours, and leaves another program's alone", async () => {
    await importFrom(from, file, [...MIGRATIONS, odd]);
    expect(await source.query("SELECT n FROM neighbour")).toEqual([{ n: 1 }]);
    const all = await source.query("SELECT quote_ident(tablename) AS name FROM pg_tables WHERE schemaname = 'public'");
    const leftOut = all.map(({ name }) => name).filter((name) => !text().includes(JSON.stringify({ table: name })));
    expect(leftOut.sort()).toEqual(["_prisma_migrations", "neighbour"]);
  });

  test.each([
    ["damaged in a row", () => gzipSync(text().replace('"(1,2,', '"(1,x,')), /Cannot import .*"x"/],
    ["without a row that another needs", () => gzipSync(text().replace(/^"\(2,1,.*\n/m, "")), "Cannot import"],
    ["without its last line's end", () => gzipSync(text().slice(0, -1)), "cut short"],
    ["cut short", () => fs.readFileSync(file).subarray(0, -20), "Cannot read"],
    ["not compressed", () => "hello", "Cannot read"],
    ["empty", () => "", /Cannot read|not a Switchboard backup/],
    ["of something else", () => gzipSync("[1]\n"), "not a Switchboard backup"],
    ["newer", () => gzipSync('{"switchboardBackup":1,"migrations":["z"],"backlogs":[]}\n'), "newer Switchboard"],
  ])("that is %s changes nothing", async (_, content, message) => {
    const bad = join(scratchFolder(), "bad.gz");
    fs.writeFileSync(bad, content());
    await expect(importFrom(from, bad, [...MIGRATIONS, odd])).rejects.toThrow(message);
    expect(await oddRows(source)).toHaveLength(3);
  });

  test("names a file that is missing, in the way or cannot be written", async () => {
    await expect(importFrom(from, `${file}.none`, MIGRATIONS)).rejects.toThrow("ENOENT");
    await expect(exportTo(source, file, MIGRATIONS)).rejects.toThrow("exists");
    await expect(exportTo(source, join(scratchFolder(), "no/such.gz"), MIGRATIONS)).rejects.toThrow("Cannot write");
  });
});

/** A server whose data folder is a small disk of its own, in its own mount namespace. */
function onSmallDisk() {
  const server = new Switchboard({ config, env: { MODEL_KEY } });
  const disk = scratchFolder("disk");
  const mount = 'mount -t tmpfs -o size=160m tmpfs "$0" && cp -r "$1"/database "$0" && shift && exec "$@"';
  const command = [
    "env",
    "unshare",
    isRoot ? "-m" : "-Urm",
    "sh",
    "-c",
    mount,
    disk,
    server.home,
    // An ordinary user only looks like root for the mount. A server that took itself for root could start no sandbox.
    ...(isRoot ? [] : ["unshare", `--map-user=${process.getuid()}`, `--map-group=${process.getgid()}`]),
    process.execPath,
    server.program,
    "start",
  ];
  server.program = join(server.folder, "mounted.js");
  fs.writeFileSync(server.program, `process.execve("/usr/bin/env", ${JSON.stringify(command)}, process.env);`);
  server.env.SWITCHBOARD_HOME = disk;
  return Object.defineProperty(server, "home", { get: () => `/proc/${server.child.pid}/root${disk}` });
}

describe("a server on a small disk", () => {
  let server;
  beforeAll(async () => {
    server = await onSmallDisk().start();
  });
  afterAll(() => server?.stop());

  test("stops only the command that is filling it, keeps room for the database, and lets the run clear up", async () => {
    const waits = bash("touch waiting; until [ -e go ]; do sleep 0.05; done; echo untouched");
    const neighbour = model.script(waits, "Done.");
    const { id } = await server.admin.call("ask", { text: neighbour.text, repo: "app" });
    const waiting = await until(() => fs.globSync(join(server.home, "workspaces/*/tree/waiting"))[0]);

    let freeMib;
    const clearUp = () => {
      freeMib = freeMibIn(server.home);
      return bash("rm ~/big && echo cleared");
    };
    const { text, requests } = model.script(bash("cat /dev/zero >~/big"), clearUp, "Done.");
    expect((await server.admin.ask({ text, repo: "app" })).status).toBe("succeeded");
    expect(resultsIn(requests[2])).toEqual([
      expect.stringContaining("disk is nearly full"),
      expect.stringContaining("cleared"),
    ]);
    expect(freeMib).toBeGreaterThan(16);

    fs.writeFileSync(join(waiting, "../go"), "");
    await server.admin.ended(id);
    expect(resultsIn(neighbour.requests[1])).toEqual(["untouched\n"]);
  });

  test("says when it is full, loses nothing that it accepted, and recovers", async () => {
    const { admin } = server;
    const held = heldStep("Outlasted it.");
    const { id, thread } = await startScript({ model }, admin, {}, held.step);
    await held.reached;
    const filler = join(server.home, "filler");
    expect(() => fs.writeFileSync(filler, Buffer.alloc(200e6))).toThrow("ENOSPC");

    let accepted = 1;
    const attachments = [
      {
        name: "a.png",
        mime: "image/png",
        data: Buffer.concat([blackPng(1, 1), randomBytes(500_000)]).toString("base64"),
      },
    ];
    const refusal = await until(() =>
      admin.call("ask", { thread, text: "More.", attachments }).then(
        () => void accepted++,
        (error) => error,
      ),
    );
    expect(refusal).toMatchObject({ status: 503, message: expect.stringContaining("The disk is full") });
    held.open();

    fs.rmSync(filler);
    await until(() => admin.call("runs.list").catch(() => {}));
    expect(await admin.ended(id)).toMatchObject({ status: "succeeded", reply: "Outlasted it." });
    expect((await admin.events(id, "message")).filter(({ author }) => author)).toHaveLength(accepted);
  });

  test("moves to PostgreSQL by a backup, with its tokens and its unfinished run", async () => {
    const member = await server.addUser("mia");
    const held = heldStep("Finished after the move.");
    const { id } = await startScript({ model }, member, {}, held.step);
    await held.reached;
    const file = join(scratchFolder(), "all.gz");
    await expect(member.call("backup.export", { file })).rejects.toMatchObject({ status: 403 });
    const { rows } = await server.admin.call("backup.export", { file });
    await expect(server.admin.call("backup.import", { file })).rejects.toThrow("Stop the server");
    await server.stop();

    const url = await postgres.createDatabase();
    server = new Switchboard({ config, env: { MODEL_KEY, DATABASE_URL: url } });
    expect((await server.cli(["backup", "export", `${file}.2`])).stderr).toContain("its database is empty");
    expect(await server.cli(["backup", "import", file])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(`Read ${rows} rows`),
    });
    expect(await server.cli(["backup", "import", file])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("--replace"),
    });
    held.open();
    await server.start();
    const elsewhere = new Switchboard({ config, env: { MODEL_KEY, DATABASE_URL: url } });
    expect(await elsewhere.cli(["backup", "import", file, "--replace"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("Stop every node"),
    });
    expect(await server.as(member.token).ended(id)).toMatchObject({
      status: "succeeded",
      reply: "Finished after the move.",
    });
  });
});
