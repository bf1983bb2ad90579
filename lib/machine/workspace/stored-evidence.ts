import type { Delivery } from "#core/delivery.ts";
import type { Evidence } from "#core/evidence.ts";
import { serialByKey } from "#core/serial.ts";
import type { Services } from "#core/services.ts";
import { HEADS } from "#machine/git/constants.ts";
import { credentialsFor } from "#machine/git/credentials.ts";
import { PENDING_REF_PREFIX } from "#machine/git/local-push.ts";
import { mirrorFolder } from "#machine/git/mirror.ts";
import { mirrorStoreFor } from "#machine/git/mirror-store.ts";
import { listRefsShared } from "#machine/git/remote.ts";
import { getRepo } from "#machine/git/repos.ts";
import type { Run } from "#platform/db/generated/client.ts";
import { runTopic } from "#platform/record/topics.ts";

const LOOK_TIMEOUT_MS = 3000;

/** One column has the evidence of all a run's repos. */
const inTurn = serialByKey();

export function evidenceOf(run: Pick<Run, "evidence">): Evidence[] {
  return run.evidence as Evidence[];
}

/**
 * Call this with the tip of a thread's branch whenever it may have moved. Evidence for any other commit is stale.
 * `only` leaves the thread's other runs alone, whose evidence may be newer than this tip.
 */
export async function markEvidenceStale(
  services: Services,
  threadId: string,
  repo: string,
  head: string,
  only?: string,
): Promise<void> {
  const { db, bus } = services;
  const runs = await db.run.findMany({
    where: { id: only, threadId, evidence: { array_contains: [{ repo }] } },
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

/** Returns the tip of a branch on the repo's host, unless that is the commit or the branch is gone. */
async function findLaterTip(
  services: Services,
  name: string,
  branch: string,
  commit: string,
): Promise<string | undefined> {
  const repo = await getRepo(services, name);
  const remote = { folder: mirrorFolder(services, repo), url: repo.url, env: await credentialsFor(services, repo) };
  await mirrorStoreFor(remote.folder).open();
  const names = [HEADS + branch, PENDING_REF_PREFIX + branch];
  const { refs } = await listRefsShared(remote, names, AbortSignal.timeout(LOOK_TIMEOUT_MS));
  const [tip, pending] = names.map((ref) => refs.get(ref));
  return tip === commit || pending === commit ? undefined : tip;
}

/**
 * Returns a run's evidence after a look at its branches, because nothing tells the server when a person pushes to one
 * that has no pull request. If a repo does not answer in time, its evidence stays as it is.
 */
export function recheckEvidence(
  services: Services,
  run: Pick<Run, "id" | "threadId" | "evidence" | "deliveries">,
): Promise<Evidence[]> {
  async function recheck(evidence: Evidence): Promise<Evidence> {
    const { repo, commit, supersededBy } = evidence;
    const branch = (run.deliveries as Delivery[]).find((delivery) => delivery.repo === repo)?.branch;
    const tip = branch && !supersededBy && (await findLaterTip(services, repo, branch, commit).catch(() => undefined));
    if (!tip) return evidence;
    await inTurn(run.id, () => markEvidenceStale(services, run.threadId, repo, tip, run.id));
    return { ...evidence, supersededBy: tip };
  }
  return Promise.all(evidenceOf(run).map(recheck));
}
