// The second stage of a wait. A parked run is only a row: it has no job, worker, conversation or sandbox. An answer, a
// stop, a change of mode, a child's end or its deadline queues it again, and any node then resumes it from its record.
import { type EventType, ofType, type RunEvent } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { lockRun } from "#platform/db/run-row.ts";
import { type Transaction, transaction } from "#platform/db/transaction.ts";
import { readEvents } from "#platform/record/read.ts";
import { enqueue } from "../queue/queue.ts";
import type { RunRow } from "../view.ts";
import type { Following } from "./activity.ts";
import { findFirstWait, withDescendants } from "./follow.ts";

declare module "#core/events.ts" {
  interface EventData {
    /**
     * After a long wait, the attempt let go of its conversation and sandbox. `stopped` lists the sandbox's processes, and
     * `following` the calls that were following a waiting child.
     */
    parked: { attempt: number; stopped: string[]; following: Following[] };
  }
}

const WAIT_EVENTS: EventType[] = ["approval_requested", "mode_changed", "parked"];

/** Parks a claimed run if it has nothing to do but wait. Returns false if it needs an attempt. */
export async function parkIfWaiting(services: Services, { id, attempt }: RunRow): Promise<boolean> {
  if (services.alone) return false;
  return transaction(services, async (tx) => {
    const live = await lockRun(tx, id, attempt);
    if (!live || live.stop) return false;
    const last = (await readEvents(tx, id, { types: WAIT_EVENTS })).at(-1);
    // The new mode may approve the call, and only an attempt's gate can tell.
    if (last?.type === "mode_changed") return false;
    const waiting = [id];
    for (const { child } of last?.type === "parked" ? last.following : [])
      waiting.push(...(await withDescendants(tx, child)));
    const first = await findFirstWait(tx, waiting);
    if (!first || first.expiresAt <= new Date()) return false;
    await tx.run.update({ where: { id }, data: { parkedUntil: first.expiresAt, node: null } });
    return true;
  });
}

/** Queues the run if it is parked. */
export async function unpark(services: Services, tx: Transaction, id: string): Promise<void> {
  const { count } = await tx.run.updateMany({ where: { id, parkedUntil: { not: null } }, data: { parkedUntil: null } });
  if (count > 0) await enqueue(services, tx, id);
}

/** Queues the parked runs that nobody has answered in time. */
export async function unparkOverdue(services: Services): Promise<void> {
  const overdue = await services.db.run.findMany({ where: { parkedUntil: { lte: new Date() } }, select: { id: true } });
  for (const { id } of overdue) await transaction(services, (tx) => unpark(services, tx, id));
}

/** Returns the event with which the run's last conversation was parked, if that is how it ended. */
export function findParking(events: readonly RunEvent[]): RunEvent<"parked"> | undefined {
  const attempt = ofType(events, "started").at(-1)?.attempt;
  return ofType(events, "parked").find((event) => event.attempt === attempt);
}

/** Tells the model what did not last through its wait. */
export function describeParking({ stopped }: RunEvent<"parked">, isDisposable: boolean): string | undefined {
  const processes = stopped.length > 0 && [
    "These background processes were stopped during the wait. Start them again if you need them:",
    ...stopped.map((command) => `- ${command}`),
  ];
  const files = isDisposable && "The checkout and /tmp were made anew during the wait.";
  return [files, processes].flat().filter(Boolean).join("\n") || undefined;
}
