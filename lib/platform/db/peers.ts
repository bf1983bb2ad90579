import pg from "pg";
import type { Driver, Sql } from "./driver.ts";

const CHANNEL = "switchboard";
const RECONNECT_MS = 1000;
/** A connection that takes this long to send is replaced, because the network may have dropped it without a word. */
const SEND_TIMEOUT_MS = 10_000;
const SEND = "SELECT pg_notify(channel, payload) FROM unnest($1::text[], $2::text[]) AS message(channel, payload)";

/** Each listener holds this shared lock, so that other nodes can count it whichever database role it uses. */
const PRESENCE_LOCK = 7_270_102;
const OTHERS = `
SELECT count(*)::int AS count FROM pg_locks JOIN pg_database ON pg_database.oid = database
WHERE locktype = 'advisory' AND objid = ${PRESENCE_LOCK} AND datname = current_database() AND pid <> pg_backend_pid()`;

export interface Peers extends NonNullable<Driver["peers"]> {
  /** Call this when a connection is lost, since its last write may have committed with nobody told. */
  reportLoss(): void;
  close(): Promise<void>;
}

/** Sends ordered messages between nodes over one connection, and reconnects whenever it is lost. */
export function openPeers(options: pg.ClientConfig, pool: Sql): Peers {
  let client: pg.Client | undefined;
  let closed = false;
  let hasLoss = false;
  let outbox: { channel: string; payload: string }[] = [];
  let sending: Promise<unknown> = Promise.resolve();

  async function listen(node: string, onPayload: (payload: string) => void, onGap: () => void): Promise<void> {
    const fresh = new pg.Client({ ...options, query_timeout: SEND_TIMEOUT_MS });
    fresh.on("notification", ({ payload }) => payload && onPayload(payload));
    fresh.on("error", () => {});
    fresh.once("end", () => {
      client = undefined;
      setTimeout(() => closed || listen(node, onPayload, onGap).then(onGap, () => {}), RECONNECT_MS).unref();
    });
    await fresh.connect();
    await fresh
      .query(`LISTEN ${CHANNEL}; LISTEN ${pg.escapeIdentifier(node)}; SELECT pg_advisory_lock_shared(${PRESENCE_LOCK})`)
      .catch((error) => fresh.end().then(() => Promise.reject(error)));
    client = fresh;
  }

  async function flush(): Promise<void> {
    const values = [outbox.map(({ channel }) => channel), outbox.map(({ payload }) => payload)];
    outbox = [];
    const connection = client;
    try {
      // The pool may still be committing while this connection is being replaced.
      await (connection ? connection.query(SEND, values) : pool.query(SEND, values));
    } catch (error) {
      hasLoss = true;
      if (!(error instanceof pg.DatabaseError)) await connection?.end();
    }
  }

  return {
    listen,
    async count() {
      if (!client) throw new Error("Connection terminated");
      return (await client.query(OTHERS)).rows[0].count;
    },
    send(payload, channel = CHANNEL) {
      if (!closed && outbox.push({ channel, payload }) === 1) sending = sending.then(flush);
    },
    reportLoss() {
      hasLoss = true;
    },
    takeLoss() {
      const had = hasLoss;
      hasLoss = false;
      return had;
    },
    async close() {
      closed = true;
      await sending;
      await client?.end();
    },
  };
}
