import type { Actor } from "#core/command.ts";
import type { EventType, RunEvent } from "#core/events.ts";
import { ofType } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { whileRunVisible } from "#platform/access/changes.ts";
import { watch } from "#platform/db/bus.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Event } from "#platform/db/generated/client.ts";
import { visibleEventFields } from "./private.ts";
import { runTopic } from "./topics.ts";

/** Converts a row to an event. `own` restores private values, so pass it only for the run's requester. */
export function toEvent({ seq, type, at, data }: Event, { own = false }: { own?: boolean } = {}): RunEvent {
  return { seq, type, at: at.toISOString(), ...visibleEventFields(data, own) } as RunEvent;
}

interface Range {
  after?: number;
  limit?: number;
  types?: EventType[];
  own?: boolean;
}

export async function readEvents(
  db: DbClient,
  runId: string,
  { after = 0, limit, types, own }: Range = {},
): Promise<RunEvent[]> {
  const where = { runId, seq: { gt: after }, type: types && { in: types } };
  return (await db.event.findMany({ where, orderBy: { seq: "asc" }, take: limit })).map((row) => toEvent(row, { own }));
}

export async function findLatestEvent<Type extends EventType>(
  db: DbClient,
  runId: string,
  type: Type,
): Promise<RunEvent<Type> | undefined> {
  const row = await db.event.findFirst({ where: { runId, type }, orderBy: { seq: "desc" } });
  return row ? ofType([toEvent(row)], type)[0] : undefined;
}

const PAGE = 500;

/**
 * Calls `onEvent` with a run's events in order as they are written, until the run ends. Rejects when the signal aborts
 * or when the context's actor, if any, loses access to the run.
 */
export async function followEvents(
  context: Services & { actor?: Actor },
  runId: string,
  onEvent: (event: RunEvent) => void,
  { after = 0, types, signal, own }: Omit<Range, "limit"> & { signal?: AbortSignal } = {},
): Promise<void> {
  const { db, bus, actor } = context;
  const wanted: EventType[] | undefined = types && [...types, "ended"];
  const matters = (written?: EventType[]): boolean =>
    !wanted || !written || written.some((type) => wanted.includes(type));
  async function catchUp(): Promise<true | undefined> {
    const events = await readEvents(db, runId, { after, limit: PAGE, own, types: wanted });
    for (const event of events) onEvent(event);
    const newest = events.at(-1);
    after = newest?.seq ?? after;
    if (newest?.type === "ended") return true;
    return events.length === PAGE ? catchUp() : undefined;
  }
  const follow = (until?: AbortSignal): Promise<true> => watch(bus, runTopic(runId), catchUp, until, matters);
  await (actor ? whileRunVisible({ ...context, actor, signal }, runId, follow) : follow(signal));
}
