import type { EventType, RunEvent } from "#core/events.ts";
import { descendantIds, readNewEvents } from "#engine/runs/family.ts";
import type { DbClient } from "#platform/db/driver.ts";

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

/** Returns a function that passes on the events that the run's descendants have recorded since it was last called. */
export function childReader(db: DbClient, runId: string, onCalls: (calls: ChildCalls) => void): () => Promise<void> {
  const read = new Map<string, number>();
  return async () => {
    const select = { id: true, agent: true, lastSeq: true };
    const where = { id: { in: await descendantIds(db, runId) } };
    for (const run of await db.run.findMany({ where, select, orderBy: { id: "asc" } }))
      for await (const events of readNewEvents(db, read, run, TYPES)) onCalls({ id: run.id, agent: run.agent, events });
  };
}
