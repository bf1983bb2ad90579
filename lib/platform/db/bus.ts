import { EventEmitter } from "node:events";
import { newId } from "#core/ids.ts";
import { toOutageError } from "#core/outage.ts";
import type { Driver } from "./driver.ts";

/**
 * Publishes notifications within a node and between nodes. They are not durable, so a listener reads the database when
 * notified, and also on `GAP`, which means that notifications on any topic may have been missed. It never needs to poll.
 */
export interface Bus {
  /** The payload must stay under PostgreSQL's 8,000 bytes. */
  publish(topic: string, payload?: unknown): void;
  subscribe<Payload = unknown>(topic: string, listener: (payload: Payload) => void): () => void;
  /** Returns a topic that only this node can subscribe to. What is published on it is sent to no other node. */
  newPrivateTopic(): string;
}

/** Each node tells the others this often that it is alive, and that it has lost no message. */
const BEAT_MS = 2000;
/** A node that misses this many beats may have died between a commit and its notification. */
const SILENT_BEATS = 3;
const OUTAGE_RETRY_MS = 1000;

export const GAP = "gap";
const BEAT = "beat";

/** Returns the node that a private topic belongs to. */
const ownerOf = (topic: string): string | undefined => /^(node_\w+)\//.exec(topic)?.[1];

export async function openBus({ peers }: Driver): Promise<Bus> {
  const self = newId("node");
  const emitter = new EventEmitter().setMaxListeners(0);
  // The counter makes each message unique, because PostgreSQL merges identical notifications.
  let count = 0;
  const send = (topic: string, payload?: unknown): void =>
    peers?.send(JSON.stringify({ from: self, count: count++, topic, payload }), ownerOf(topic));

  // A node may die before this one first hears from it, so "unheard" falls silent once.
  const missedBeats = new Map([self, "unheard"].map((node) => [node, 0]));
  function receive(text: string): void {
    const { from, topic, payload } = JSON.parse(text);
    missedBeats.set(from, 0);
    if (from !== self || topic === GAP) emitter.emit(topic, payload);
  }
  function beat(): void {
    send(peers?.takeLoss() ? GAP : BEAT);
    for (const [node, missed] of missedBeats) missedBeats.set(node, missed + 1);
    const silent = [...missedBeats].filter(([, missed]) => missed > SILENT_BEATS);
    for (const [node] of silent) missedBeats.delete(node);
    // A node that cannot hear itself hears nobody, so it keeps reading the database at this pace.
    if (!missedBeats.has(self)) missedBeats.set(self, 0);
    if (silent.length > 0) emitter.emit(GAP);
  }
  if (peers) {
    await peers.listen(self, receive, () => emitter.emit(GAP));
    send(BEAT);
    setInterval(beat, BEAT_MS).unref();
  }

  return {
    publish(topic, payload) {
      emitter.emit(topic, payload);
      if (ownerOf(topic) !== self) send(topic, payload);
    },
    subscribe(topic, listener) {
      emitter.on(topic, listener);
      return () => void emitter.off(topic, listener);
    },
    newPrivateTopic: () => `${self}/${count++}`,
  };
}

/**
 * Calls `check` now and after each notification on the topic, one call at a time, until it returns a value. Keeps
 * retrying during a database outage. A notification is ignored if `matters` returns false for its payload.
 */
export async function watch<Found, Payload = unknown>(
  bus: Bus,
  topic: string,
  check: () => Promise<Found | undefined>,
  signal?: AbortSignal,
  matters: (payload: Payload) => boolean = () => true,
): Promise<Found> {
  let notified = Promise.withResolvers<void>();
  const notify = (): void => notified.resolve();
  const subscriptions = [
    bus.subscribe<Payload>(topic, (payload) => matters(payload) && notify()),
    bus.subscribe(GAP, notify),
  ];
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
