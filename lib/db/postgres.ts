import { PrismaPg } from "@prisma/adapter-pg";
import pg from "pg";
import { Fault, messageOf } from "#core/errors.ts";
import { log } from "#core/log.ts";
import type { Driver, Sql } from "./driver.ts";

const CHANNEL = "switchboard";
const RECONNECT_MS = 1000;

function sqlOn(client: pg.Pool | pg.PoolClient): Sql {
  return { query: async <Row>(text: string, values?: unknown[]) => (await client.query(text, values)).rows as Row[] };
}

export async function openPostgres(connectionString: string): Promise<Driver> {
  const options = { connectionString, connectionTimeoutMillis: 10_000 };
  const pool = new pg.Pool({ ...options, max: 20 });
  pool.on("error", (error) => log.warn({ err: error }, "lost a database connection"));
  await pool.query("SELECT 1").catch((error) => {
    throw new Fault("setup", `Cannot reach the database in DATABASE_URL: ${messageOf(error)}`);
  });

  let listener: pg.Client | undefined;
  async function listen(onPayload: (payload: string) => void, onGap: () => void): Promise<void> {
    listener = new pg.Client(options);
    listener.on("notification", ({ payload }) => payload && onPayload(payload));
    listener.on("error", () => {});
    listener.once("end", () => {
      setTimeout(() => pool.ending || listen(onPayload, onGap).then(onGap, () => {}), RECONNECT_MS).unref();
    });
    await listener.connect();
    await listener.query(`LISTEN ${CHANNEL}`);
  }

  return {
    ...sqlOn(pool),
    kind: "postgres",
    adapter: new PrismaPg(pool),
    queueOptions: { db: { executeSql: (text, values) => pool.query(text, values) } },
    peers: { listen, send: (payload) => pool.query("SELECT pg_notify($1, $2)", [CHANNEL, payload]) },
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
      await Promise.all([pool.end(), listener?.end()]);
    },
  };
}
