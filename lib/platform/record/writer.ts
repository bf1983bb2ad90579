import { AppError } from "#core/errors.ts";
import type { EventType, NewEvent } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { retryOutage } from "#platform/db/retry.ts";
import { append, type Batch, type Entry } from "./append.ts";

/** These events and transcript entries are not urgent, so they wait briefly to share a commit with a later write. */
const CAN_WAIT: EventType[] = ["started", "delivered", "thinking", "text", "model_call"];
const LINGER_MS = 25;

export type Writer = (events: NewEvent[], entries?: Entry[]) => Promise<void>;

/**
 * Returns a writer that appends events for one attempt, and rejects once another worker owns the run. Writes keep their
 * order, share commits and wait out a database outage. After one fails, all later writes fail, so that the record has
 * no gaps.
 */
export function openWriter(
  services: Services,
  runId: string,
  attempt: number,
  onError: (error: unknown) => void,
): Writer {
  let last: Promise<void> = Promise.resolve();
  let pending: Required<Batch> | undefined;
  let batches = 0;
  let isUrgent = false;
  let flushNow = (): void => {};

  async function send(batch: Batch, isRetry: boolean): Promise<boolean> {
    if (await append(services, runId, batch)) return true;
    // An earlier try may have committed just before its connection was lost.
    const where = { id: runId, attempt, endedAt: null, lastBatch: batch.number };
    return isRetry && (await services.db.run.count({ where })) > 0;
  }

  async function commit(batch: Batch): Promise<void> {
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, LINGER_MS);
      flushNow = () => {
        clearTimeout(timer);
        queueMicrotask(resolve);
      };
      if (isUrgent) flushNow();
    });
    [flushNow, isUrgent] = [() => {}, false];
    pending = undefined;
    if (!(await retryOutage(services, (isRetry) => send(batch, isRetry))))
      throw new AppError("conflict", "This run has ended, or another worker has taken it.");
  }

  return (events, entries = []) => {
    if (!pending) {
      const batch: Required<Batch> = { events: [], entries: [], attempt, number: ++batches };
      pending = batch;
      last = last.then(() => commit(batch));
      last.catch(onError);
    }
    const at = new Date().toISOString();
    for (const event of events) pending.events.push({ ...event, at });
    for (const entry of entries) pending.entries.push(entry);
    if (events.length + entries.length === 0 || events.some(({ type }) => !CAN_WAIT.includes(type))) {
      isUrgent = true;
      flushNow();
    }
    return last;
  };
}
