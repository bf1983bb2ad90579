import { spawn } from "node:child_process";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { provideBase } from "./base.js";
import { build } from "./build.js";
import { oneAtATime } from "./lock.js";
import { provide, tryProvide, tryProvideOnce } from "./programs.js";
import { exitWithError, findOnPath, root, toolsFolder } from "./shell.js";

/**
 * Installs and builds whatever is missing, and returns the path of the Node binary to use.
 * With `compile: false`, the server and the pages are not built.
 * With `retry`, an optional step that failed before is tried again.
 * @type {(options?: { compile?: boolean, retry?: boolean }) => Promise<string>}
 */
export const prepare = ({ compile = true, retry = false } = {}) => oneAtATime(() => setUp(compile, retry));

/** @type {(compile: boolean, retry: boolean) => string} */
function setUp(compile, retry) {
  // npm would also install the clone's dependencies globally, overwriting the folder that it is installing into.
  if (process.env.npm_config_global === "true" && process.env._PACOTE_NO_PREPARE_)
    exitWithError(
      "npm cannot build a package from git and install it globally in one step. Run `npm pack git+<url>`, then `npm install --global` on the file that it makes.",
    );
  if (findOnPath("git").length === 0) exitWithError("Switchboard needs git. Install it, and try again.");
  // It installs repos' toolchains. It comes first because it is also the best source of the programs below.
  if (process.platform === "linux") tryProvideOnce("micromamba", retry);
  const node = provide("node");
  // These programs are optional. Without them the server still starts, and explains why runs cannot have a workspace.
  if (process.platform === "linux")
    for (const name of /** @type {const} */ (["bwrap", "rg", "git-lfs"])) tryProvide(name);
  build(compile);
  if (process.platform === "linux") provideBase(node, retry);
  return node;
}

/**
 * glibc otherwise keeps up to 64 MB of freed memory for each thread. After V8 has compiled the embedded database, that is
 * a third of the server's memory. It reads these variables only when a process starts.
 */
const RETURN_FREED_MEMORY = { MALLOC_MMAP_THRESHOLD_: "1048576", MALLOC_TRIM_THRESHOLD_: "1048576" };

/**
 * Runs a script with the given Node binary: in this process if it can, or else in a child process.
 * @type {(node: string, script: string, args: string[]) => Promise<void>}
 */
export async function runWithNode(node, script, args) {
  const path = join(root, script);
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
