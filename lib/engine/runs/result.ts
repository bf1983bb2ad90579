import { type Delivery, deliveryCounts, hasUndeliveredWork, type RunResult } from "#core/delivery.ts";
import { type EventData, type NewEvent, ofType, type RunEvent } from "#core/events.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Run } from "#platform/db/generated/client.ts";
import { presetOf, WRITING_RUNS } from "#platform/db/run-row.ts";
import { mask } from "#platform/record/mask.ts";
import { collectEvidence } from "./evidence/collect.ts";
import { currentWarnings } from "./warnings.ts";

export function deliveriesOf(run: Pick<Run, "deliveries">): Delivery[] {
  return run.deliveries as Delivery[];
}

async function pullRequestOf(
  tx: DbClient,
  threadId: string,
  { repo, branch }: Delivery,
): Promise<Delivery["pullRequest"]> {
  const rows = await tx.event.findMany({
    where: { type: "pull_request", run: { threadId, ...WRITING_RUNS } },
    orderBy: { at: "desc" },
    select: { data: true, run: { select: { repo: true, branch: true } } },
  });
  for (const { data, run } of rows) {
    const { number, url, repo: itsRepo = run.repo } = data as EventData["pull_request"];
    if (itsRepo === repo && (run.repo !== repo || run.branch === branch)) return { number, url };
  }
  // One that a person opened from the Changes tab is in no run's record.
  const where = { threadId, repo, branch, state: "open" } as const;
  return tx.pullRequest.findFirst({ where, select: { number: true, url: true } });
}

/** Warns of work in a child's own workspace, which no follow-up can reach. */
function leftByChild(child: Pick<Run, "id" | "history" | "preset" | "deliveries" | "endedAt">): string[] {
  if (child.history !== child.id || presetOf(child).identity !== "write") return [];
  if (!child.endedAt)
    return [`The child run ${child.id} was stopped when this run ended, so its work may not be pushed.`];
  return deliveriesOf(child)
    .filter(hasUndeliveredWork)
    .map((delivery) => `The child run ${child.id} left work that was not delivered: ${deliveryCounts(delivery)}.`);
}

/** Returns what is shown beside the reply of a run that is ending. A parent reports its children's work too. */
export async function collectResult(
  tx: DbClient,
  runId: string,
  events: readonly NewEvent[],
): Promise<Required<RunResult>> {
  const runs = await tx.run.findMany({
    where: { OR: [{ id: runId }, { parentId: runId }] },
    select: { id: true, threadId: true, history: true, preset: true, deliveries: true, warnings: true, endedAt: true },
    orderBy: { id: "asc" },
  });
  // A workflow has no workspace of its own, and a child may work in another repo. The newest child there stands for it.
  const own = runs.filter(({ id }) => id === runId);
  const children = runs.filter(({ id }) => id !== runId);
  const deliveries: Delivery[] = [];
  for (const run of [...own, ...children.toReversed()])
    for (const delivery of deliveriesOf(run))
      if (!deliveries.some(({ repo }) => repo === delivery.repo))
        deliveries.push({ ...delivery, pullRequest: await pullRequestOf(tx, run.threadId, delivery) });
  // A failed checkpoint no longer matters once everything is pushed.
  const isAllPushed = deliveries.length > 0 && !deliveries.some(hasUndeliveredWork);
  const warnings = currentWarnings(events.filter((event) => event.type === "note"))
    .filter(({ topic }) => !(topic === "checkpoint" && isAllPushed))
    .map(({ text }) => mask(text));
  const ofChildren = children.flatMap((child) => [...child.warnings, ...leftByChild(child)]);
  const evidence = await collectEvidence(tx, runId, deliveries);
  return { deliveries, evidence, warnings: [...new Set([...ofChildren, ...warnings])] };
}

/**
 * Returns the reply with the answer that the model gave before it was reminded of unpushed work. An answer to failed
 * checks replaces all that came before, which may claim that they pass.
 */
export function withEarlierAnswer(events: readonly RunEvent[], reply: string | undefined): string | undefined {
  const standing = events.slice(events.findLastIndex(({ type }) => type === "checks_returned") + 1);
  const earlier = ofType(standing, "message").findLast(({ earlierAnswer }) => earlierAnswer)?.earlierAnswer;
  if (!earlier || reply?.includes(earlier)) return reply;
  return reply?.trim() ? `${earlier}\n\n${reply}` : earlier;
}
