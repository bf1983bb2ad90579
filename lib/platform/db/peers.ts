import pg from "pg";
import type { Driver } from "./driver.ts";

const CHANNEL = "switchboard";
const RECONNECT_MS = 1000;

/** Each listener holds this shared lock, so that other nodes can count it whichever database role it uses. */
const PRESENCE_LOCK = 7_270_102;
const OTHERS = `
SELECT count(*)::int AS count FROM pg_locks JOIN pg_database ON pg_database.oid = database
WHERE locktype = 'advisory' AND objid = ${PRESENCE_LOCK} AND datname = current_database() AND pid <> pg_backend_pid()`;

/** Sends ordered messages between nodes over one connection, and reconnects whenever it is lost. */
export function openPeers(options: pg.ClientConfig): NonNullable<Driver["peers"]> & { close(): Promise<void> } {
  let client: pg.Client | undefined;
  let closed = false;
  let outbox: string[] = [];
  let sending: Promise<unknown> = Promise.resolve();

  async function listen(onPayload: (payload: string) => void, onGap: () => void): Promise<void> {
    const fresh = new pg.Client(options);
    fresh.on("notification", ({ payload }) => payload && onPayload(payload));
    fresh.on("error", () => {});
    fresh.once("end", () => {
      client = undefined;
      setTimeout(() => closed || listen(onPayload, onGap).then(onGap, () => {}), RECONNECT_MS).unref();
    });
    await fresh.connect();
    await fresh.query(`LISTEN ${CHANNEL}; SELECT pg_advisory_lock_shared(${PRESENCE_LOCK})`);
    client = fresh;
  }

  async function flush(): Promise<void> {
    const payloads = outbox;
    outbox = [];
    // A lost notification only delays its watcher until the next poll.
    await client
      ?.query("SELECT pg_notify($1, payload) FROM unnest($2::text[]) AS payload", [CHANNEL, payloads])
      .catch(() => {});
  }

  return {
    listen,
    async count() {
      if (!client) throw new Error("Connection terminated");
      return (await client.query(OTHERS)).rows[0].count;
    },
    send(payload) {
      if (outbox.push(payload) === 1) sending = sending.then(flush);
    },
    async close() {
      closed = true;
      await sending;
      await client?.end();
    },
  };
}
