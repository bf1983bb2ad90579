import type { DbClient } from "./driver.ts";
import type { Database } from "./open.ts";

/** The client inside a transaction. Use only this there: the outer client would deadlock the embedded database. */
export interface Transaction extends DbClient {
  /** Runs the callback once the transaction has committed, and never if it rolls back. */
  afterCommit(callback: () => void): void;
  /** Publishes on the bus once the transaction has committed. */
  publish(topic: string, payload?: unknown): void;
}

export async function transaction<Result>(
  { db, bus }: Pick<Database, "db" | "bus">,
  work: (tx: Transaction) => Promise<Result>,
): Promise<Result> {
  const callbacks: (() => void)[] = [];
  const afterCommit = (callback: () => void): void => void callbacks.push(callback);
  const publish = (topic: string, payload?: unknown): void => afterCommit(() => bus.publish(topic, payload));
  // Prisma's client is a proxy over state that all transactions share, so it is extended and not changed.
  const additions = { afterCommit: { value: afterCommit }, publish: { value: publish } };
  const result = await db.$transaction((tx) => work(Object.create(tx, additions)));
  for (const callback of callbacks) callback();
  return result;
}
