import { callLine } from "#core/call-line.ts";
import type { Delivery } from "#core/delivery.ts";
import type { EventData } from "#core/events.ts";
import type { Evidence } from "#core/evidence.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Run } from "#platform/db/generated/client.ts";
import { WRITING_RUNS } from "#platform/db/run-row.ts";
import { READABLE_BY } from "../audience.ts";

const MAX_ITEMS = 50;

/** Returns the calls that a person allowed in the thread's writing runs, leaving out runs that this one may not quote. */
async function approvedCalls(tx: DbClient, { threadId, audience }: Run): Promise<Evidence["approved"]> {
  const approvals = await tx.approval.findMany({
    where: {
      kind: "call",
      status: "allowed",
      run: { threadId, audience: { in: READABLE_BY[audience] }, ...WRITING_RUNS },
    },
    orderBy: { createdAt: "asc" },
    take: MAX_ITEMS,
  });
  return approvals.flatMap(({ decidedBy, ...call }) => (decidedBy ? [{ call: callLine(call), by: decidedBy }] : []));
}

/** Builds the evidence of a run that is ending, from the newest examination of each repo by it or its children. */
export async function collectEvidence(
  tx: DbClient,
  runId: string,
  deliveries: readonly Delivery[],
): Promise<Evidence[]> {
  if (!deliveries.some(({ head }) => head)) return [];
  const rows = await tx.event.findMany({
    where: { type: "examined", run: { OR: [{ id: runId }, { parentId: runId }] } },
    orderBy: [{ at: "asc" }, { seq: "asc" }],
  });
  if (rows.length === 0) return [];
  const examined = rows.map(({ data }) => data as EventData["examined"]);
  const run = await tx.run.findUniqueOrThrow({ where: { id: runId } });
  const approved = await approvedCalls(tx, run);
  return deliveries.flatMap(({ repo, head }) => {
    const found = examined.findLast((each) => each.repo === repo);
    if (!found) return [];
    const { commit, changedTests, deletedTests } = found;
    const checks = found.checks.map(({ output: _, ...check }) => check);
    const stale = head && head !== commit && { supersededBy: head };
    return [{ repo, commit, checks, changedTests, deletedTests, approved, ...stale }];
  });
}
