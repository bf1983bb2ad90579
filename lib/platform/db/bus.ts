import { EventEmitter } from "node:events";
import { newId } from "#core/ids.ts";
import { outageOf } from "#core/outage.ts";
import type { Driver } from "./driver.ts";

/**
 * Nudges between the parts of one node, and between nodes. Nothing here is durable: a listener reads
 * the database when nudged, and does so too on `gap`, after which it may have missed any topic.
 */
export interface Bus {
  /** The payload must stay under PostgreSQL's 8,000 bytes. */
  publish(topic: string, payload?: unknown): void;
  subscribe<Payload = unknown>(topic: string, listener: (payload: Payload) => void): () => void;
  /** Calls back now and then, where there may be other nodes. Answers how to stop. */
  poll(listener: () => void): () => void;
}

/** A node can die between a commit and its nudge, so with other nodes about, watchers also look now and then. */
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
  // PostgreSQL would merge two messages that are alike.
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
      // Each has its own clock. On one, all of a node's runs would look at once, and hold up their steps.
      const timer = peers && setInterval(listener, POLL_MS).unref();
      return () => clearInterval(timer);
    },
  };
}

/** Calls `look` now and after each nudge on the topic, one call at a time, until it answers something. It outlasts an outage. */
export async function watch<Found>(
  bus: Bus,
  topic: string,
  look: () => Promise<Found | undefined>,
  signal?: AbortSignal,
): Promise<Found> {
  let nudged = Promise.withResolvers<void>();
  const nudge = (): void => nudged.resolve();
  const subscriptions = [bus.subscribe(topic, nudge), bus.subscribe("gap", nudge), bus.poll(nudge)];
  signal?.addEventListener("abort", nudge);
  try {
    for (;;) {
      signal?.throwIfAborted();
      const found = await look().catch((error): undefined => {
        if (!outageOf(error)) throw error;
        setTimeout(nudge, OUTAGE_RETRY_MS);
      });
      if (found !== undefined) return found;
      await nudged.promise;
      nudged = Promise.withResolvers();
    }
  } finally {
    signal?.removeEventListener("abort", nudge);
    for (const unsubscribe of subscriptions) unsubscribe();
  }
}
