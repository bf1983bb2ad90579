import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { afterAll, beforeAll, expect, test } from "vitest";
import { scratchFolder, writeFiles } from "#e2e/support/files.ts";
import { startPostgres } from "#e2e/support/postgres.ts";
import { Switchboard, until } from "#e2e/support/server.ts";

let postgres, server;
beforeAll(async () => {
  postgres = await startPostgres();
  server = await new Switchboard({
    config: { defaults: { model: "anthropic/none" } },
    env: { DATABASE_URL: postgres.url },
  }).start();
});
afterAll(async () => {
  await server?.stop();
  await postgres?.stop();
});

/** Begins an export, holds it at a locked table, and calls `interrupt`. Returns the backup's folder. */
async function interruptExport(interrupt) {
  const folder = scratchFolder("backups");
  writeFiles(folder, { "other.partial": "" });
  const blocker = new pg.Client(postgres.url);
  await blocker.connect();
  await blocker.query("BEGIN; LOCK TABLE trials");
  const command = spawn(process.execPath, [server.program, "backup", "export", join(folder, "backup.gz")], {
    env: server.env,
    stdio: "ignore",
  });
  const exited = once(command, "exit");
  await until(() => readdirSync(folder).length === 2);
  await interrupt(command);
  await exited;
  await blocker.end();
  return folder;
}

test("the partial file of a backup whose server was killed is removed at the next start", async () => {
  const folder = await interruptExport(() => server.stop("SIGKILL"));
  expect(readdirSync(folder)).toHaveLength(2);
  await server.start();
  expect(readdirSync(folder)).toEqual(["other.partial"]);
});

test("a backup with no server that is stopped with Ctrl-C leaves nothing", async () => {
  await server.stop();
  const folder = await interruptExport((command) => command.kill("SIGINT"));
  expect(readdirSync(folder)).toEqual(["other.partial"]);
});
