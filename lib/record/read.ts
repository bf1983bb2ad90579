import type { EventType, RunEvent } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { watch } from "#db/bus.ts";
import type { Tx } from "#db/driver.ts";
import type { Event } from "#db/generated/client.ts";
import { runTopic } from "./topics.ts";

export function toEvent({ seq, type, at, data }: Event): RunEvent {
  return { seq, type, at: at.toISOString(), ...(data as object) } as RunEvent;
}

interface Range {
  after?: number;
  limit?: number;
  types?: EventType[];
}

export async function readEvents(db: Tx, runId: string, { after = 0, limit, types }: Range = {}): Promise<RunEvent[]> {
  const where = { runId, seq: { gt: after }, type: types && { in: types } };
  return (await db.event.findMany({ where, orderBy: { seq: "asc" }, take: limit })).map(toEvent);
}

const PAGE = 500;

/** Hands over a run's events in order, as they are written, until its last. Rejects when the signal aborts. */
export async function followEvents(
  { db, bus }: Pick<Services, "db" | "bus">,
  runId: string,
  onEvent: (event: RunEvent) => void,
  { after = 0, types, signal }: Omit<Range, "limit"> & { signal?: AbortSignal } = {},
): Promise<void> {
  async function catchUp(): Promise<true | undefined> {
    const events = await readEvents(db, runId, { after, limit: PAGE, types: types && [...types, "ended"] });
    for (const event of events) onEvent(event);
    const newest = events.at(-1);
    after = newest?.seq ?? after;
    if (newest?.type === "ended") return true;
    return events.length === PAGE ? catchUp() : undefined;
  }
  await watch(bus, runTopic(runId), catchUp, signal);
}
