import pg from "pg";
import type { Driver } from "./driver.ts";

const CHANNEL = "switchboard";
const RECONNECT_MS = 1000;

/** Messages between nodes, in order, over one connection that is made again whenever it is lost. */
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
    await fresh.query(`LISTEN ${CHANNEL}`);
    client = fresh;
  }

  async function flush(): Promise<void> {
    const payloads = outbox;
    outbox = [];
    // One that is lost only delays its watcher until the next poll.
    await client
      ?.query("SELECT pg_notify($1, payload) FROM unnest($2::text[]) AS payload", [CHANNEL, payloads])
      .catch(() => {});
  }

  return {
    listen,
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
