import { hash } from "node:crypto";
import { PrismaPg } from "@prisma/adapter-pg";
import pg from "pg";
import { log } from "#core/log.ts";
import { throwFromDatabase } from "#core/outage.ts";
import type { Driver, Sql } from "./driver.ts";

type Client = pg.Pool | pg.PoolClient;

const send = (client: Client, query: pg.QueryConfig): Promise<pg.QueryResult> =>
  client.query(query).catch(throwFromDatabase);

function sqlOn(client: Client): Sql {
  const queryPrepared = async <Row>(text: string, values: unknown[]): Promise<Row[]> =>
    (await send(client, { name: hash("sha1", text), text, values })).rows as Row[];
  return {
    query: async <Row>(text: string, values?: unknown[]) => (await send(client, { text, values })).rows as Row[],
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
    queueOptions: { db: { executeSql: (text, values) => send(pool, { text, values }) } },
    async transaction(work) {
      const client = await pool.connect().catch(throwFromDatabase);
      try {
        await send(client, { text: "BEGIN" });
        await work({ ...sqlOn(client), script: (text) => send(client, { text }) });
        await send(client, { text: "COMMIT" });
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
