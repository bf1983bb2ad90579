import type { EventType, RunEvent } from "#core/events.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { readEvents } from "#platform/record/read.ts";

const PAGE = 500;

/** Returns the ids of all of a run's descendants. A workflow adds levels beyond those that `start_run` allows. */
export async function descendantIds(db: DbClient, id: string): Promise<string[]> {
  const rows = await db.$queryRaw<{ id: string }[]>`
    WITH RECURSIVE family AS (
      SELECT id FROM runs WHERE "parentId" = ${id}
      UNION ALL SELECT runs.id FROM runs JOIN family ON runs."parentId" = family.id)
    SELECT id FROM family`;
  return rows.map((row) => row.id);
}

/** Yields pages of the events that a run has recorded after its position in `read`, and advances that position. */
export async function* readNewEvents(
  db: DbClient,
  read: Map<string, number>,
  { id, lastSeq }: { id: string; lastSeq: number },
  types: EventType[],
): AsyncGenerator<RunEvent[]> {
  let after = read.get(id) ?? 0;
  read.set(id, after);
  while (after < lastSeq) {
    const events = await readEvents(db, id, { after, types, limit: PAGE });
    if (events.length > 0) yield events;
    after = Math.max(events.at(-1)?.seq ?? 0, events.length < PAGE ? lastSeq : 0);
    read.set(id, after);
  }
}
