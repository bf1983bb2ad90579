// A run that follows a child is waiting for a person too, for as long as that child is.
import type { ToolContext } from "#engine/tools/tool.ts";
import { watch } from "#platform/db/bus.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Approval, Run } from "#platform/db/generated/client.ts";
import { followEvents } from "#platform/record/read.ts";
import { WAITS_CHANGED } from "#platform/record/topics.ts";
import { descendantIds } from "../family.ts";

export async function withDescendants(db: DbClient, id: string): Promise<string[]> {
  return [id, ...(await descendantIds(db, id))];
}

/** Returns the open wait of these runs that expires first. */
export function findFirstWait(db: DbClient, runIds: string[]): Promise<Approval | null> {
  return db.approval.findFirst({ where: { runId: { in: runIds }, status: "pending" }, orderBy: { expiresAt: "asc" } });
}

/** Resolves once the child has worked for this long. */
async function countDown(context: ToolContext, child: Run, ms: number): Promise<void> {
  const { db, bus, run, attempt, call, signal } = context;
  // Only its own child's end wakes a parked run.
  const isWaiting = async (): Promise<boolean> =>
    child.parentId === run.id && (await findFirstWait(db, await withDescendants(db, child.id))) !== null;
  const untilWaitingIs = (wanted: boolean, until: AbortSignal): Promise<true> =>
    watch(bus, WAITS_CHANGED, async () => (await isWaiting()) === wanted || undefined, until);

  for (let left = ms; left > 0; ) {
    const [began, timeout] = [Date.now(), AbortSignal.timeout(left)];
    await untilWaitingIs(true, AbortSignal.any([signal, timeout])).catch((error) => {
      if (!timeout.aborted) throw error;
    });
    if (timeout.aborted) return;
    left -= Date.now() - began;
    await attempt.activity.whileFollowing({ ...call, child: child.id }, untilWaitingIs(false, signal));
  }
}

/** Resolves when the child has ended, or has worked for `ms`. The time that it waits for a person is not counted. */
export async function followChild(context: ToolContext, child: Run, ms: number): Promise<void> {
  const over = new AbortController();
  const signal = AbortSignal.any([context.signal, over.signal]);
  await Promise.race([
    followEvents(context, child.id, () => {}, { types: [], signal }),
    countDown({ ...context, signal }, child, ms),
  ]).finally(() => over.abort());
}
