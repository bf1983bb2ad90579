// What a pull request cost: its share of the runs that led to it or worked on it.
import { type Cost, divideCost, sumCosts, toCost } from "#core/cost.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { PullRequest, Run } from "#platform/db/generated/client.ts";

type Dated = Pick<PullRequest, "threadId" | "repo" | "number" | "branch" | "createdAt" | "endedAt">;
type Spending = Pick<
  Run,
  "threadId" | "repo" | "branch" | "createdAt" | "model" | "harness" | "costUsd" | "costIsFloor"
>;

export interface PullCost extends Cost {
  /** Those of the run that cost the most. */
  model: string | null;
  harness: string | null;
}

/**
 * Returns the pull requests of a thread that one of its runs counts towards, in equal shares. A pull request that is
 * opened after another has ended does not get the runs from before that.
 */
function pullsPaidBy({ createdAt }: Spending, ofThread: Dated[]): Dated[] {
  const endedSince = ofThread.flatMap(({ endedAt }) => (endedAt && endedAt >= createdAt ? endedAt : []));
  return ofThread.filter(
    (pull) => !(pull.endedAt && pull.endedAt < createdAt) && !endedSince.some((at) => at < pull.createdAt),
  );
}

/** `ofThread` is all the pull requests of its thread. `runs` are that thread's, and any others on its branch. */
export function costOfPull(pull: Dated, ofThread: Dated[], runs: Spending[]): PullCost {
  const shares = runs.flatMap((run) => {
    const paid = pullsPaidBy(run, ofThread).filter(({ repo }) => run.threadId === pull.threadId || repo === run.repo);
    const isPaid = paid.some(({ repo, number }) => repo === pull.repo && number === pull.number);
    return isPaid ? { run, cost: divideCost(toCost(run), paid.length) } : [];
  });
  const main = shares.toSorted((a, b) => b.run.costUsd - a.run.costUsd)[0]?.run;
  return { ...sumCosts(shares.map(({ cost }) => cost)), model: main?.model ?? null, harness: main?.harness ?? null };
}

export async function withCosts<Pull extends Dated>(db: DbClient, pulls: Pull[]): Promise<(Pull & PullCost)[]> {
  const threadId = { in: pulls.map((pull) => pull.threadId) };
  const onBranch = await db.thread.findMany({
    where: { branch: { in: pulls.map(({ branch }) => branch) } },
    select: { id: true },
  });
  const [siblings, runs] = await Promise.all([
    db.pullRequest.findMany({ where: { threadId } }),
    db.run.findMany({
      where: { threadId: { in: [...threadId.in, ...onBranch.map(({ id }) => id)] }, modelCalls: { gt: 0 } },
      select: {
        threadId: true,
        repo: true,
        branch: true,
        createdAt: true,
        model: true,
        harness: true,
        costUsd: true,
        costIsFloor: true,
      },
    }),
  ]);
  const pullsByThread = Map.groupBy(siblings, (pull) => pull.threadId);
  const runsByThread = Map.groupBy(runs, (run) => run.threadId);
  const runsByBranch = Map.groupBy(runs, ({ repo, branch }) => `${repo} ${branch}`);
  return pulls.map((pull) => {
    const own = new Set([
      ...(runsByThread.get(pull.threadId) ?? []),
      ...(runsByBranch.get(`${pull.repo} ${pull.branch}`) ?? []),
    ]);
    return { ...pull, ...costOfPull(pull, pullsByThread.get(pull.threadId) ?? [], [...own]) };
  });
}
