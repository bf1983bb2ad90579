import { hash } from "node:crypto";
import { PrismaPg } from "@prisma/adapter-pg";
import pg from "pg";
import { Fault, messageOf } from "#core/errors.ts";
import { log } from "#core/log.ts";
import type { Driver, Sql } from "./driver.ts";
import { openPeers } from "./peers.ts";

/** A node that is paused inside a transaction must not keep its locks from the node that takes over. */
const IDLE_IN_TRANSACTION_MS = 15_000;

function sqlOn(client: pg.Pool | pg.PoolClient): Sql {
  return { query: async <Row>(text: string, values?: unknown[]) => (await client.query(text, values)).rows as Row[] };
}

export async function openPostgres(connectionString: string): Promise<Driver> {
  const options = { connectionString, connectionTimeoutMillis: 10_000, keepAlive: true };
  const pool = new pg.Pool({ ...options, max: 20, idle_in_transaction_session_timeout: IDLE_IN_TRANSACTION_MS });
  // A connection that is lost while in use fails its query. With no listener it would end the process too.
  pool.on("connect", (client) => client.on("error", () => {}));
  pool.on("error", (error) => log.warn(`lost a database connection: ${error.message}`));
  await pool.query("SELECT 1").catch((error) => {
    throw new Fault("setup", `Cannot reach the database in DATABASE_URL: ${messageOf(error)}`);
  });

  const peers = openPeers(options);
  return {
    ...sqlOn(pool),
    kind: "postgres",
    countPrepared: async (text, values) => (await pool.query({ name: hash("sha1", text), text, values })).rows.length,
    adapter: new PrismaPg(pool),
    queueOptions: { db: { executeSql: (text, values) => pool.query(text, values) } },
    peers,
    async transaction(work) {
      const client = await pool.connect();
      try {
        await client.query("BEGIN");
        await work({ ...sqlOn(client), script: (text) => client.query(text) });
        await client.query("COMMIT");
      } finally {
        // Closing the connection rolls back whatever did not commit.
        client.release(true);
      }
    },
    async close() {
      await Promise.all([pool.end(), peers.close()]);
    },
  };
}
