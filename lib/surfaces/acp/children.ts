import type { EventType, RunEvent } from "#core/events.ts";
import { descendantIds } from "#engine/runs/family.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { readEvents } from "#platform/record/read.ts";

/** The events of a child run that an editor shows: its tool calls and their approvals. */
export interface ChildCalls {
  id: string;
  agent: string;
  events: RunEvent[];
}

const TYPES: EventType[] = [
  "tool_call",
  "approval_requested",
  "approval_decided",
  "call_released",
  "tool_result",
  "tool_refused",
];
const PAGE = 500;

/** Returns a function that passes on the events that the run's descendants have recorded since it was last called. */
export function childReader(db: DbClient, runId: string, onCalls: (calls: ChildCalls) => void): () => Promise<void> {
  const read = new Map<string, number>();
  return async () => {
    const select = { id: true, agent: true, lastSeq: true };
    for (const { id, agent, lastSeq } of await db.run.findMany({
      where: { id: { in: await descendantIds(db, runId) } },
      select,
      orderBy: { id: "asc" },
    })) {
      for (let after = read.get(id) ?? 0; after < lastSeq; read.set(id, after)) {
        const events = await readEvents(db, id, { after, types: TYPES, limit: PAGE });
        if (events.length > 0) onCalls({ id, agent, events });
        after = Math.max(events.at(-1)?.seq ?? 0, events.length < PAGE ? lastSeq : 0);
      }
    }
  };
}
