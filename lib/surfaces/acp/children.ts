import type { EventType, RunEvent } from "#core/events.ts";
import { descendantIds, readNewEvents } from "#engine/runs/family.ts";
import { QUEUED } from "#engine/runs/queue/queue.ts";
import { type Bus, GAP } from "#platform/db/bus.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { ANY_RUN } from "#platform/record/topics.ts";

/** The events of a child run that an editor shows: its tool calls and their approvals. */
export interface ChildCalls {
  id: string;
  agent: string;
  events: RunEvent[];
}

const READ_DELAY_MS = 500;

const TYPES: EventType[] = [
  "tool_call",
  "approval_requested",
  "approval_decided",
  "call_released",
  "tool_result",
  "tool_refused",
];

/**
 * Returns a function that passes on the events that the run's descendants have recorded since it was last called.
 * `read` keeps the position in each descendant's record.
 */
export function childReader(
  db: DbClient,
  runId: string,
  read: Map<string, number>,
  onCalls: (calls: ChildCalls) => void,
): () => Promise<void> {
  return async () => {
    const select = { id: true, agent: true, lastSeq: true };
    const where = { id: { in: await descendantIds(db, runId) } };
    for (const run of await db.run.findMany({ where, select, orderBy: { id: "asc" } }))
      for await (const events of readNewEvents(db, read, run, TYPES)) onCalls({ id: run.id, agent: run.agent, events });
  };
}

/**
 * Calls the listener, at most twice a second, after the run or one of its known descendants has recorded something. A
 * child's tool call adds no event to its parent's record. Returns a function that stops this.
 */
export function onChildChange(bus: Bus, runId: string, known: Map<string, number>, listener: () => void): () => void {
  let timer: NodeJS.Timeout | undefined;
  function schedule(): void {
    timer ??= setTimeout(() => {
      timer = undefined;
      listener();
    }, READ_DELAY_MS);
  }
  const subscriptions = [
    bus.subscribe<string>(ANY_RUN, (id) => (id === runId || known.has(id)) && schedule()),
    // A child may be added well after the call that starts it was recorded.
    ...[QUEUED, GAP].map((topic) => bus.subscribe(topic, schedule)),
  ];
  return () => {
    clearTimeout(timer);
    for (const unsubscribe of subscriptions) unsubscribe();
  };
}
