import type { Evidence } from "#core/evidence.ts";
import type { Services } from "#core/services.ts";
import type { Run } from "#platform/db/generated/client.ts";
import { runTopic } from "#platform/record/topics.ts";

export function evidenceOf(run: Pick<Run, "evidence">): Evidence[] {
  return run.evidence as Evidence[];
}

/** Call this with the tip of a thread's branch whenever it may have moved. Evidence for any other commit is stale. */
export async function markEvidenceStale(
  services: Services,
  threadId: string,
  repo: string,
  head: string,
): Promise<void> {
  const { db, bus } = services;
  const runs = await db.run.findMany({
    where: { threadId, evidence: { array_contains: [{ repo }] } },
    select: { id: true, evidence: true },
  });
  const supersededBy = ({ commit }: Evidence): string | undefined => (commit === head ? undefined : head);
  const isOutdated = (each: Evidence): boolean => each.repo === repo && each.supersededBy !== supersededBy(each);
  const outdated = runs.filter((run) => evidenceOf(run).some(isOutdated));
  for (const run of outdated) {
    const evidence = evidenceOf(run).map((each) =>
      isOutdated(each) ? { ...each, supersededBy: supersededBy(each) } : each,
    );
    await db.run.update({ where: { id: run.id }, data: { evidence }, select: { id: true } });
    bus.publish(runTopic(run.id));
  }
}
