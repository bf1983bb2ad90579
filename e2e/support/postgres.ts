import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import pg from "pg";
import { findProgram, isRoot, NOBODY } from "#sandbox/bubblewrap.ts";
import { until } from "./server.ts";

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await promisify(probe.close).call(probe);
  return port;
}

/** One statement on a connection of its own. */
export async function query(url, text, values) {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  return (await client.query(text, values).finally(() => client.end())).rows;
}

/** A real PostgreSQL of the test's own. Give `url`, or that of a `createDatabase()`, as DATABASE_URL. */
export async function startPostgres() {
  const programs = dirname(findProgram("initdb"));
  // PostgreSQL refuses to run as root, and another user cannot enter the tests' scratch folder.
  const folder = mkdtempSync(join(tmpdir(), "switchboard-postgres-"));
  if (isRoot) chownSync(folder, NOBODY, NOBODY);
  const options = { cwd: folder, env: {}, ...(isRoot && { uid: NOBODY, gid: NOBODY }) };
  const cluster = ["-D", folder, "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"];
  await promisify(execFile)(join(programs, "initdb"), cluster, options);

  const port = await freePort();
  const urlOf = (database) => `postgres://test@127.0.0.1:${port}/${database}`;
  const url = urlOf("postgres");
  let child;
  let databases = 0;
  // SIGINT is PostgreSQL's fast shutdown.
  const interrupt = () => child.kill("SIGINT");
  process.once("exit", interrupt);

  async function start() {
    const settings = ["-D", folder, "-p", String(port), "-h", "127.0.0.1", "-k", "", "-F"];
    child = spawn(join(programs, "postgres"), settings, { ...options, stdio: "ignore" });
    await until(() => query(url, "SELECT 1").catch(() => false));
  }
  async function shutDown() {
    if (interrupt()) await once(child, "exit");
  }
  await start();

  return {
    url,
    start,
    shutDown,
    async createDatabase() {
      const name = `test${++databases}`;
      await query(url, `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    async stop() {
      await shutDown();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
