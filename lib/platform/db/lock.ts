import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { Fault } from "#core/errors.ts";

/** A command that ran alone may be just finishing. */
const WAIT_MS = 2000;

/**
 * Holds the data folder for this process. PGlite would let a second process in, and lose rows.
 * SQLite is here only for its file lock, which the kernel drops however the process dies.
 */
export function lockFolder(home: string): () => void {
  const lock = new DatabaseSync(join(home, "lock"), { timeout: WAIT_MS });
  try {
    lock.exec("BEGIN EXCLUSIVE");
  } catch {
    throw new Fault(
      "setup",
      `Another Switchboard is using the data folder ${home}. Stop it, or set SWITCHBOARD_HOME to another folder.`,
    );
  }
  return () => lock.close();
}
