import { Fault } from "#core/errors.ts";
import type { NewEvent } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { append, type Batch, type Entry } from "./append.ts";

export type Writer = (events: NewEvent[], entries?: Entry[]) => Promise<void>;

/**
 * One attempt's pen. Writes keep their order, and those that arrive together share a commit.
 * After one fails, all later ones do, so a record never has a hole.
 */
export function openWriter(
  services: Services,
  runId: string,
  attempt: number,
  onBroken: (error: unknown) => void,
): Writer {
  let last: Promise<void> = Promise.resolve();
  let gathering: Required<Batch> | undefined;

  async function commit(batch: Batch): Promise<void> {
    await new Promise(setImmediate);
    gathering = undefined;
    if (!(await append(services, runId, batch)))
      throw new Fault("conflict", "This run has ended, or another worker has taken it.");
  }

  return (events, entries = []) => {
    if (!gathering) {
      const batch: Required<Batch> = { events: [], entries: [], attempt };
      gathering = batch;
      last = last.then(() => commit(batch));
      last.catch(onBroken);
    }
    const at = new Date().toISOString();
    for (const event of events) gathering.events.push({ ...event, at });
    for (const entry of entries) gathering.entries.push(entry);
    return last;
  };
}
