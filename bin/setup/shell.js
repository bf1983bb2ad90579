import { spawnSync } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = resolve(fileURLToPath(import.meta.url), "../../..");

/** Where set-up keeps the programs that it installs. Never the data folder, so a new one needs no network. */
export const toolsFolder = can(root, constants.W_OK)
  ? join(root, ".tools")
  : join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "switchboard");

/** @type {(path: string, mode: number) => boolean} */
function can(path, mode) {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}

/** Every program of that name on PATH, in order. @type {(name: string) => string[]} */
export function onPath(name) {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => folder.startsWith("/"))
    .map((folder) => join(folder, name))
    .filter((path) => can(path, constants.X_OK));
}

/**
 * Runs a program with its output on stderr, which leaves stdout to the user's command.
 * @type {(program: string, args: string[], options?: import("node:child_process").SpawnSyncOptions) => boolean}
 */
export function succeeds(program, args, options) {
  return spawnSync(program, args, { cwd: root, stdio: ["ignore", 2, 2], ...options }).status === 0;
}

/** @type {(message: string) => never} */
export function giveUp(message) {
  console.error(message);
  process.exit(2);
}
