import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { AppError } from "#core/errors.ts";

/** How long to wait for the lock, since a CLI command that ran without a server may be about to exit. */
const WAIT_MS = 2000;

/**
 * Locks the data folder and returns a function that unlocks it. PGlite would let a second process in and lose rows.
 * SQLite is used only for its file lock, which the kernel releases however the process dies.
 */
export function lockFolder(home: string): () => void {
  const lock = new DatabaseSync(join(home, "lock"), { timeout: WAIT_MS });
  try {
    lock.exec("BEGIN EXCLUSIVE");
  } catch {
    throw new AppError(
      "setup",
      `Another Switchboard is using the data folder ${home}. Stop it, or set SWITCHBOARD_HOME to another folder.`,
    );
  }
  return () => lock.close();
}
