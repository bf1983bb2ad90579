import { spawn, spawnSync } from "node:child_process";
import { accessSync, constants, existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = resolve(fileURLToPath(import.meta.url), "../../..");

/** A checkout builds itself. An installed package has no lockfile, and holds its build in packed/. */
export const isCheckout = existsSync(join(root, "package-lock.json"));

/** Returns the path of something that bundle.js builds. @type {(name: string) => string} */
export const bundled = (name) => join(root, isCheckout ? "dist" : "packed/dist", name);

export const isWindows = process.platform === "win32";

/** The folder for programs that the installation's owner installs for all its users. */
export const sharedTools = join(root, ".tools");

/**
 * The folder that set-up installs programs into. It is outside the data folder, so a new data folder needs no download.
 */
export const toolsFolder = canAccess(root, constants.W_OK)
  ? sharedTools
  : join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "switchboard");

/** @type {(path: string, mode: number) => boolean} */
function canAccess(path, mode) {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

/**
 * Returns every executable with this name, first from PATH and then from the other folders.
 * @type {(name: string, others?: string[]) => string[]}
 */
export function findOnPath(name, others = []) {
  return [...(process.env.PATH ?? "").split(delimiter), ...others]
    .filter(isAbsolute)
    .map((folder) => join(folder, isWindows ? `${name}.exe` : name))
    .filter((path) => canAccess(path, constants.X_OK));
}

/**
 * Puts a program's folder first on PATH, unless its name already resolves to that program.
 * @type {(path: string) => void}
 */
export function preferOnPath(path) {
  if (findOnPath(basename(path, ".exe"))[0] !== path)
    process.env.PATH = [dirname(path), process.env.PATH].join(delimiter);
}

/**
 * Runs a program and returns whether it succeeded. Its output goes to stderr, which keeps stdout for the user's
 * command.
 * @type {(program: string, args: string[], options?: import("node:child_process").SpawnSyncOptions) => boolean}
 */
export function runProgram(program, args, options) {
  return spawnSync(program, args, { cwd: root, stdio: ["ignore", 2, 2], ...options }).status === 0;
}

/**
 * Starts a program, and resolves to whether it succeeded and to the output that it sent to a pipe.
 * @type {(program: string, args: string[], options: import("node:child_process").SpawnOptions) => Promise<{ ok: boolean, output: string }>}
 */
export function startProgram(program, args, options) {
  const child = spawn(program, args, { cwd: root, ...options });
  let output = "";
  for (const stream of [child.stdout, child.stderr])
    stream?.on("data", (chunk) => {
      output += chunk;
    });
  return new Promise((resolve) => {
    child.on("error", ({ message }) => resolve({ ok: false, output: message }));
    child.on("close", (code) => resolve({ ok: code === 0, output }));
  });
}

/** @type {(message: string) => never} */
export function exitWithError(message) {
  console.error(message);
  process.exit(2);
}
