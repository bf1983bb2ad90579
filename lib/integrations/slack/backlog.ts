import { watch } from "#platform/db/bus.ts";
import type { Bot } from "./bot.ts";
import { retryForever } from "./retry.ts";

interface Backlog<Row> {
  /** Returns the pending rows, except those whose ids are in `busy`. */
  find(busy: string[]): Promise<Row[]>;
  idOf(row: Row): string;
  /** Resolves when the row is no longer pending, or when the bot stops. */
  work(row: Row): Promise<unknown>;
}

/** Starts work on each pending row, now and whenever the topic is published, until the bot stops. */
export async function processBacklog<Row>(
  { services, signal }: Bot,
  topic: string,
  backlog: Backlog<Row>,
): Promise<void> {
  const busy = new Map<string, Promise<unknown>>();
  async function startPending(): Promise<undefined> {
    for (const row of await backlog.find([...busy.keys()])) {
      const id = backlog.idOf(row);
      busy.set(
        id,
        backlog.work(row).finally(() => busy.delete(id)),
      );
    }
  }
  await retryForever("could not read Slack's backlog", signal, () => watch(services.bus, topic, startPending, signal));
  await Promise.allSettled(busy.values());
}
