import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stringify } from "yaml";
import { ROOT, scratchFolder } from "./files.ts";

/**
 * A test's server stops too soon to gain from V8's optimising compilers, which would take a third of its CPU time. The
 * benchmark keeps them.
 */
const IS_TEST = process.env.VITEST || process.env.TEST_WORKER_INDEX;
const NODE_FLAGS = IS_TEST ? ["--liftoff-only", "--no-opt"] : [];

/** A real Switchboard server with its own data folder and port. Tests use it through the CLI and the HTTP API. */
export class Switchboard {
  folder = scratchFolder("server");
  home = join(this.folder, "home");
  configFile = join(this.folder, "config.yaml");
  output = "";

  constructor({ config = {}, env = {}, root = ROOT } = {}) {
    this.program = join(root, "bin/switchboard");
    this.env = {
      PATH: process.env.PATH,
      HOME: this.folder,
      PORT: "0",
      SWITCHBOARD_BASES: process.env.SWITCHBOARD_BASES,
      SWITCHBOARD_HOME: this.home,
      SWITCHBOARD_CONFIG: this.configFile,
      // Most tests use one harness or none, and each host takes a second of CPU time to start.
      SWITCHBOARD_WARM_HOSTS: IS_TEST ? "0" : "1",
      // Without this, the launcher would start Node a second time in order to set it.
      MALLOC_TRIM_THRESHOLD_: IS_TEST && "1048576",
      ...env,
    };
    this.writeConfig(config);
    if (process.env.TEST_SCRATCH && !env.DATABASE_URL) {
      cpSync(join(process.env.TEST_SCRATCH, "template/database"), join(this.home, "database"), { recursive: true });
    }
  }

  writeConfig(config) {
    writeFileSync(this.configFile, typeof config === "string" ? config : stringify(config));
  }

  /** Starts the server and waits until it is ready. A restart uses the same port. */
  async start() {
    const from = this.output.length;
    this.child = spawn(process.execPath, [...NODE_FLAGS, this.program, "start"], { env: this.env });
    await new Promise((resolve, reject) => {
      const collect = (chunk) => {
        this.output += chunk;
        if (process.env.TEST_VERBOSE) process.stderr.write(chunk);
        if (this.output.includes("is ready", from)) resolve();
      };
      this.child.stdout.on("data", collect);
      this.child.stderr.on("data", collect);
      this.child.once("close", (code) => reject(new Error(`Exited with ${code}: ${this.output.slice(from)}`)));
    });
    Object.assign(this, JSON.parse(readFileSync(join(this.home, "server.json"), "utf8")));
    this.env.PORT = new URL(this.url).port;
    return this;
  }

  async stop(signal = "SIGTERM") {
    if (this.child?.exitCode === null && this.child.signalCode === null && this.child.kill(signal))
      await once(this.child, "exit");
  }

  cli(args, { env, stdin = "", cwd } = {}) {
    return new Promise((resolve) => {
      const child = execFile(
        process.execPath,
        [...NODE_FLAGS, this.program, ...args],
        { env: { ...this.env, ...env }, cwd, maxBuffer: 2 ** 28 },
        (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }),
      );
      child.stdin.on("error", () => {}).end(stdin);
    });
  }

  /** Returns an HTTP API client that uses the token, or the local admin's token by default. */
  as(token) {
    const request = (path, init = {}) =>
      fetch(this.url + path, {
        redirect: "manual",
        ...init,
        headers: { authorization: `Bearer ${token ?? this.token}`, ...init.headers },
      });
    const post = (name, input = {}) => request(`/api/${name}`, { method: "POST", body: JSON.stringify(input) });
    async function call(name, input) {
      const response = await post(name, input);
      const body = await response.json();
      if (!response.ok)
        throw Object.assign(new Error(body.error.message), { status: response.status, code: body.error.code });
      return body;
    }
    const events = async (id, type) =>
      (await call("runs.events", { id })).events.filter((event) => !type || event.type === type);
    const ended = (id) => call("runs.watch", { id });
    return { token, request, post, call, events, ended, ask: (input) => call("ask", { wait: true, ...input }) };
  }

  admin = this.as();

  async addUser(name, { admin } = {}) {
    const { link } = await this.admin.call("users.add", { name, admin });
    return { name, link, ...this.as((await this.admin.call("tokens.create", { user: name })).token) };
  }
}

/** Polls until `check` returns a truthy value, and returns that value. */
export async function until(check, timeoutMs = 90_000) {
  const began = Date.now();
  while (Date.now() - began < timeoutMs) {
    const found = await check();
    if (found) return found;
    // Each check costs the server some CPU time, so a long wait checks less often.
    await sleep(Math.min(50 + (Date.now() - began) / 6, 500));
  }
  throw new Error(`Timed out waiting for ${check}`);
}
