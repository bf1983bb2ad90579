import { hash } from "node:crypto";
import { PrismaPg } from "@prisma/adapter-pg";
import pg from "pg";
import { log } from "#core/log.ts";
import type { Driver, Sql } from "./driver.ts";

function sqlOn(client: pg.Pool | pg.PoolClient): Sql {
  const queryPrepared = async <Row>(text: string, values: unknown[]): Promise<Row[]> =>
    (await client.query({ name: hash("sha1", text), text, values })).rows as Row[];
  return {
    query: async <Row>(text: string, values?: unknown[]) => (await client.query(text, values)).rows as Row[],
    queryPrepared,
    countPrepared: async (text, values) => (await queryPrepared(text, values)).length,
  };
}

/**
 * Opens the connection pool that both drivers are built on. Rejects if it cannot connect. Each connection applies
 * `settings` with a statement, because PgBouncer refuses them as startup parameters.
 */
export async function openPool(
  options: pg.PoolConfig,
  settings: Record<string, string> = {},
  onLoss = (): void => {},
): Promise<Omit<Driver, "kind" | "peers">> {
  // Prisma reads and writes times as if the session were in UTC, whatever zone the server is in.
  const setUp = Object.entries({ timezone: "UTC", ...settings })
    .map(([name, value]) => `SET ${name} = ${pg.escapeLiteral(value)}`)
    .join("; ");
  const pool = new pg.Pool({ ...options, onConnect: (client) => client.query(setUp) });
  // A connection that is lost while in use fails its query. With no listener it would end the process too.
  pool.on("connect", (client) => client.on("error", onLoss));
  pool.on("error", (error) => log.warn(`lost a database connection: ${error.message}`));
  (await pool.connect()).release();

  return {
    ...sqlOn(pool),

    adapter: new PrismaPg(pool),
    queueOptions: { db: { executeSql: (text, values) => pool.query(text, values) } },
    async transaction(work) {
      const client = await pool.connect();
      try {
        await client.query("BEGIN");
        await work({ ...sqlOn(client), script: (text) => client.query(text) });
        await client.query("COMMIT");
      } catch (error) {
        // Closing the connection rolls back whatever did not commit.
        client.release(true);
        throw error;
      }
      client.release();
    },
    close: () => pool.end(),
  };
}
