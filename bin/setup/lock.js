// The lock is a folder that contains one file, named after the holder. Renaming a folder into place succeeds only while
// the lock is empty or missing. A dead holder's file is removed by name, so a late clean-up cannot release a new
// holder's lock.
import { randomUUID } from "node:crypto";
import {
  chownSync,
  existsSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { uptime } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { exitWithError, isWindows, toolsFolder } from "./shell.js";

const lock = join(toolsFolder, "setup-lock");

/** @type {(error: unknown) => string | undefined} */
const codeOf = (error) => /** @type {NodeJS.ErrnoException} */ (error).code;

/** @type {(holder: string) => boolean} */
function isAlive(holder) {
  const pid = Number.parseInt(holder, 10);
  try {
    if (Date.now() - statSync(join(lock, holder)).mtimeMs > uptime() * 1000) return false;
    // In a container, the process that left this lock behind may have had our own id.
    return pid > 0 && pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    // The process belongs to another user.
    return codeOf(error) === "EPERM";
  }
}

/**
 * Returns whether the lock was acquired. If not, removes any dead holder so that the next attempt can succeed.
 * @type {(holder: string) => boolean}
 */
function tryToTake(holder) {
  const draft = `${lock}.${holder}`;
  try {
    mkdirSync(draft, { recursive: true });
    writeFileSync(join(draft, holder), "");
    // The folder's owner must be able to clear a lock that root left behind.
    if (process.getuid?.() === 0) chownSync(draft, statSync(toolsFolder).uid, -1);
    // Windows renames a folder only to a name that is free. Removing the lock fails unless it is empty.
    if (isWindows && existsSync(lock)) rmdirSync(lock);
    renameSync(draft, lock);
    return true;
  } catch (error) {
    if (codeOf(error) !== "ENOTEMPTY" && codeOf(error) !== "EEXIST") throw error;
    for (const other of readdirSync(lock)) if (!isAlive(other)) rmSync(join(lock, other), { force: true });
    return false;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

/**
 * Runs `work` under the set-up lock. Without it, two commands in a fresh clone would install over each other.
 * @type {<Result>(work: () => Result | Promise<Result>) => Promise<Result>}
 */
export async function oneAtATime(work) {
  const holder = `${process.pid}-${randomUUID()}`;
  try {
    mkdirSync(toolsFolder, { recursive: true });
    for (let tries = 1; !tryToTake(holder); tries++) {
      if (tries === 500) console.error(`Waiting for another set-up, which holds ${lock}…`);
      await sleep(20);
    }
  } catch (error) {
    exitWithError(`Set-up must be able to write in ${toolsFolder}: ${/** @type {Error} */ (error).message}`);
  }
  try {
    return await work();
  } finally {
    rmSync(join(lock, holder), { force: true });
  }
}
