import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import getPort from "get-port";
import pg from "pg";
import { findProgram, isRoot, NOBODY } from "#machine/sandbox/bubblewrap.ts";
import { scratchFolder } from "./files.ts";
import { until } from "./server.ts";

/**
 * PostgreSQL and PgBouncer refuse to run as root, but another user may not be able to read the checkout. A user
 * namespace keeps root's file access under a different user id.
 */
export const AS_NON_ROOT = isRoot ? ["unshare", `--map-user=${NOBODY}`] : [];

/** Runs one statement on a new connection and returns the rows. */
export async function query(url, text, values) {
  const client = new pg.Client(url).on("error", () => {});
  await client.connect();
  return (await client.query(text, values).finally(() => client.end())).rows;
}

/** Starts a private PostgreSQL server. Use `url`, or the result of `createDatabase()`, as DATABASE_URL. */
export async function startPostgres() {
  const programs = dirname(findProgram("initdb"));
  const folder = scratchFolder("postgres");
  function run(name, args) {
    const [program, ...rest] = [...AS_NON_ROOT, join(programs, name), "-D", folder, ...args];
    return spawn(program, rest, {
      env: { PATH: process.env.PATH },
      stdio: ["ignore", "ignore", name === "initdb" ? 2 : "ignore"],
    });
  }
  const [code] = await once(run("initdb", ["-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "-N"]), "exit");
  if (code !== 0) throw new Error(`${programs}/initdb failed with ${code}`);

  const port = await getPort({ host: "127.0.0.1" });
  const urlOf = (database) => `postgres://test@127.0.0.1:${port}/${database}`;
  const url = urlOf("postgres");
  let child;
  let databases = 0;
  // SIGINT is PostgreSQL's fast shutdown.
  const interrupt = () => child.kill("SIGINT");
  process.once("exit", interrupt);

  async function start() {
    child = run("postgres", ["-p", String(port), "-h", "127.0.0.1", "-k", "", "-F"]);
    await until(() => query(url, "SELECT 1").catch(() => false));
  }
  async function shutDown(signal = "SIGINT") {
    if (child.kill(signal)) await once(child, "exit");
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
