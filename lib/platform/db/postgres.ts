import { AppError, messageOf } from "#core/errors.ts";
import type { Driver } from "./driver.ts";
import { openPeers } from "./peers.ts";
import { openPool } from "./pool.ts";

/** A node that is paused inside a transaction must not keep its locks from the node that takes over. */
const IDLE_IN_TRANSACTION_MS = 15_000;

export async function openPostgres(connectionString: string): Promise<Driver> {
  const options = { connectionString, connectionTimeoutMillis: 10_000, keepAlive: true };
  const pool = await openPool({
    ...options,
    max: 20,
    idle_in_transaction_session_timeout: IDLE_IN_TRANSACTION_MS,
  }).catch((error) => {
    throw new AppError("setup", `Cannot reach the database in DATABASE_URL: ${messageOf(error)}`);
  });
  const peers = openPeers(options);
  return {
    ...pool,
    kind: "postgres",
    peers,
    close: async () => void (await Promise.all([pool.close(), peers.close()])),
  };
}
