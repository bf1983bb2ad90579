import { spawn } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { provideBase } from "./base.js";
import { build } from "./build.js";
import { oneAtATime } from "./lock.js";
import { provide, tryProvide, tryProvideOnce } from "./programs.js";
import { exitWithError, findOnPath, toolsFolder } from "./shell.js";

/**
 * @typedef {object} Needs
 * @property {("server" | "pages")[]} [builds] What to build in a checkout. By default, both.
 * @property {boolean} [sandbox] Whether runs may start on this machine. By default they may.
 * @property {boolean} [retry] Tries an optional step again that failed before.
 * @property {() => void} [meanwhile] Other work to do while the builds run.
 */

/**
 * Installs and builds whatever is missing, and returns the path of the Node binary to use.
 * @type {(needs?: Needs) => Promise<string>}
 */
export const prepare = (needs = {}) => oneAtATime(() => setUp(needs)).catch(({ message }) => exitWithError(message));

/** @param {Needs} needs */
async function setUp({ builds = ["server", "pages"], sandbox = true, retry = false, meanwhile }) {
  if (sandbox) {
    await import("./refuse-windows.js");
    if (findOnPath("git").length === 0) exitWithError("Switchboard needs git. Install it, and try again.");
  }
  const forSandbox = sandbox && process.platform === "linux";
  // It installs repos' toolchains. It comes first because it is also the best source of the programs below.
  if (forSandbox) tryProvideOnce("micromamba", retry);
  const node = provide("node");

  const packages = build("packages");
  // These programs are optional. Without them the server still starts, and explains why runs cannot have a workspace.
  if (forSandbox) for (const name of /** @type {const} */ (["bwrap", "rg", "git-lfs"])) tryProvide(name);
  await packages;

  const base = forSandbox ? provideBase(node, retry) : undefined;
  const generated = build("database");
  const work = [base, ...builds.map((step) => generated.then(() => build(step))), generated.then(meanwhile)];
  // Every step ends before a failure is reported, so that none is still writing once the lock is free.
  await Promise.allSettled(work);
  await Promise.all(work);
  return node;
}

/**
 * glibc otherwise keeps up to 64 MB of freed memory for each thread. After V8 has compiled the embedded database, that is
 * a third of the server's memory. It reads these variables only when a process starts.
 */
const RETURN_FREED_MEMORY = { MALLOC_MMAP_THRESHOLD_: "1048576", MALLOC_TRIM_THRESHOLD_: "1048576" };

/**
 * Runs a script with the given Node binary: in this process if it can, or else in a child process.
 * @type {(node: string, path: string, args: string[]) => Promise<void>}
 */
export async function runWithNode(node, path, args) {
  // Caching V8's compiled code makes later starts much faster.
  const cache = join(toolsFolder, "compile-cache");
  const needsVariables = args[0] === "start" && process.platform === "linux" && !process.env.MALLOC_TRIM_THRESHOLD_;
  if (node === process.execPath && !needsVariables) {
    (await import("node:module")).enableCompileCache(cache);
    return void (await import(pathToFileURL(path).href));
  }

  const env = { ...RETURN_FREED_MEMORY, ...process.env, NODE_COMPILE_CACHE: cache };
  if (process.platform !== "win32") process.execve?.(node, [node, ...process.execArgv, path, ...args], env);

  // Node 20 cannot replace its own process. The IPC channel lets the child notice when this process dies, even by
  // SIGKILL.
  const child = spawn(node, [path, ...args], {
    stdio: ["inherit", "inherit", "inherit", "ipc"],
    env,
  });
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"]))
    process.on(signal, () => child.kill(signal));
  child.on("exit", (code) => process.exit(code ?? 1));
}
