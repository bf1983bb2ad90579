import { Fault } from "#core/errors.ts";
import type { EventType, NewEvent } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { retryOutage } from "#platform/db/retry.ts";
import { append, type Batch, type Entry } from "./append.ts";

/** Nothing waits on these, or on entries, so they wait a moment for a write that they can share a commit with. */
const CAN_WAIT: EventType[] = ["started", "delivered", "thinking", "text", "model_call"];
const LINGER_MS = 25;

export type Writer = (events: NewEvent[], entries?: Entry[]) => Promise<void>;

/**
 * One attempt's pen. Writes keep their order, and those that arrive together share a commit.
 * After one fails, all later ones do, so a record never has a hole.
 * While the database is away they wait for it.
 */
export function openWriter(
  services: Services,
  runId: string,
  attempt: number,
  onBroken: (error: unknown) => void,
): Writer {
  let last: Promise<void> = Promise.resolve();
  let gathering: Required<Batch> | undefined;
  let batches = 0;
  let isAwaited = false;
  let hurry = (): void => {};

  async function send(batch: Batch, isRetry: boolean): Promise<boolean> {
    if (await append(services, runId, batch)) return true;
    // An earlier try may have committed just before its connection was lost.
    const where = { id: runId, attempt, endedAt: null, lastBatch: batch.number };
    return isRetry && (await services.db.run.count({ where })) > 0;
  }

  async function commit(batch: Batch): Promise<void> {
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, LINGER_MS);
      hurry = () => {
        clearTimeout(timer);
        queueMicrotask(resolve);
      };
      if (isAwaited) hurry();
    });
    [hurry, isAwaited] = [() => {}, false];
    gathering = undefined;
    if (!(await retryOutage(services, (isRetry) => send(batch, isRetry))))
      throw new Fault("conflict", "This run has ended, or another worker has taken it.");
  }

  return (events, entries = []) => {
    if (!gathering) {
      const batch: Required<Batch> = { events: [], entries: [], attempt, number: ++batches };
      gathering = batch;
      last = last.then(() => commit(batch));
      last.catch(onBroken);
    }
    const at = new Date().toISOString();
    for (const event of events) gathering.events.push({ ...event, at });
    for (const entry of entries) gathering.entries.push(entry);
    if (events.length + entries.length === 0 || events.some(({ type }) => !CAN_WAIT.includes(type))) {
      isAwaited = true;
      hurry();
    }
    return last;
  };
}
