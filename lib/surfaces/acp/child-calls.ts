import { callKey, ofType, type RunEvent } from "#core/events.ts";
import type { Tx } from "#db/driver.ts";
import { readEvents } from "#record/read.ts";
import { underRun } from "#runs/family.ts";

/** A call that is held in a run under the one that an editor follows. */
export interface ChildCall {
  approval: string;
  reason: string;
  agent: string;
  call: RunEvent<"tool_call">;
}

/** Each call comes from the record, which leaves out what is private to the requester. */
export async function heldUnder(db: Tx, runId: string, known: readonly ChildCall[]): Promise<ChildCall[]> {
  const pending = await db.approval.findMany({
    where: { status: "pending", run: underRun(runId) },
    include: { run: { select: { agent: true } } },
    orderBy: { id: "asc" },
  });
  async function describe(row: (typeof pending)[number]): Promise<ChildCall[]> {
    const seen = known.find(({ approval }) => approval === row.id);
    if (seen) return [seen];
    const calls = ofType(await readEvents(db, row.runId, { types: ["tool_call"] }), "tool_call");
    const call = calls.find((one) => callKey(one) === callKey(row));
    return call ? [{ approval: row.id, reason: row.reason, agent: row.run.agent, call }] : [];
  }
  return (await Promise.all(pending.map(describe))).flat();
}
