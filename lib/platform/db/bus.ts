import { EventEmitter } from "node:events";
import { newId } from "#core/ids.ts";
import { toOutageError } from "#core/outage.ts";
import type { Driver } from "./driver.ts";

/**
 * Publishes notifications within a node and between nodes. They are not durable, so a listener reads the database when
 * notified, and also on `gap`, which means that notifications on any topic may have been missed.
 */
export interface Bus {
  /** The payload must stay under PostgreSQL's 8,000 bytes. */
  publish(topic: string, payload?: unknown): void;
  subscribe<Payload = unknown>(topic: string, listener: (payload: Payload) => void): () => void;
  /** Calls the listener periodically if there may be other nodes. Returns a function that stops polling. */
  poll(listener: () => void): () => void;
}

/** A node can die between a commit and its notification, so watchers on a shared database also poll. */
const POLL_MS = 5000;
const OUTAGE_RETRY_MS = 1000;

export async function openBus({ peers }: Driver): Promise<Bus> {
  const self = newId("node");
  const emitter = new EventEmitter().setMaxListeners(0);
  await peers?.listen(
    (text) => {
      const { from, topic, payload } = JSON.parse(text);
      if (from !== self) emitter.emit(topic, payload);
    },
    () => emitter.emit("gap"),
  );
  // The counter makes each message unique, because PostgreSQL merges identical notifications.
  let count = 0;
  return {
    publish(topic, payload) {
      emitter.emit(topic, payload);
      peers?.send(JSON.stringify({ from: self, count: count++, topic, payload }));
    },
    subscribe(topic, listener) {
      emitter.on(topic, listener);
      return () => void emitter.off(topic, listener);
    },
    poll(listener) {
      // Each listener has its own timer. With a shared timer, all of a node's runs would poll at once and delay their
      // steps.
      const timer = peers && setInterval(listener, POLL_MS).unref();
      return () => clearInterval(timer);
    },
  };
}

/**
 * Calls `check` now and after each notification on the topic, one call at a time, until it returns a value. Keeps
 * retrying during a database outage.
 */
export async function watch<Found>(
  bus: Bus,
  topic: string,
  check: () => Promise<Found | undefined>,
  signal?: AbortSignal,
): Promise<Found> {
  let notified = Promise.withResolvers<void>();
  const notify = (): void => notified.resolve();
  const subscriptions = [bus.subscribe(topic, notify), bus.subscribe("gap", notify), bus.poll(notify)];
  signal?.addEventListener("abort", notify);
  try {
    for (;;) {
      signal?.throwIfAborted();
      const found = await check().catch((error): undefined => {
        if (!toOutageError(error)) throw error;
        setTimeout(notify, OUTAGE_RETRY_MS);
      });
      if (found !== undefined) return found;
      await notified.promise;
      notified = Promise.withResolvers();
    }
  } finally {
    signal?.removeEventListener("abort", notify);
    for (const unsubscribe of subscriptions) unsubscribe();
  }
}
