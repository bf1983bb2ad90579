import type { Actor } from "#core/command.ts";
import { type Cost, divideCost, sumCosts } from "#core/cost.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { PullRequest } from "#platform/db/generated/client.ts";
import { type PullCost, withCosts } from "./cost.ts";
import { visiblePulls } from "./filters.ts";

export const OUTCOME_GROUPS = ["person", "repo", "model", "harness"] as const;

type Counted = Pick<PullRequest, "repo" | "state" | "createdAt" | "endedAt"> & PullCost & { person: string };

/** What came of a group of pull requests. */
export interface Outcome {
  name: string | null;
  opened: number;
  merged: number;
  closed: number;
  /** The share of the ended ones that were merged. */
  mergeRate: number | null;
  medianMsToMerge: number | null;
  /** What the ended ones cost, the closed ones included, for each that was merged. */
  costPerMerge: Cost | null;
}

export type Outcomes = { total: Outcome } & Record<(typeof OUTCOME_GROUPS)[number], Outcome[]>;

function median(values: number[]): number | null {
  const sorted = values.toSorted((a, b) => a - b);
  const [low, high] = [sorted[Math.floor((sorted.length - 1) / 2)], sorted[Math.floor(sorted.length / 2)]];
  return low === undefined || high === undefined ? null : (low + high) / 2;
}

export function outcomeOf(name: string | null, pulls: Counted[]): Outcome {
  const ended = pulls.filter(({ state }) => state !== "open");
  const merged = ended.filter(({ state }) => state === "merged");
  return {
    name,
    opened: pulls.length,
    merged: merged.length,
    closed: ended.length - merged.length,
    mergeRate: ended.length > 0 ? merged.length / ended.length : null,
    medianMsToMerge: median(merged.map(({ createdAt, endedAt }) => Math.max(0, Number(endedAt) - Number(createdAt)))),
    costPerMerge: merged.length > 0 ? divideCost(sumCosts(ended), merged.length) : null,
  };
}

/** Sums up the pull requests that the actor can see, and that were opened since this time. */
export async function loadOutcomes(db: DbClient, actor: Actor, since: Date): Promise<Outcomes> {
  const rows = await db.pullRequest.findMany({
    where: { createdAt: { gte: since }, ...visiblePulls(actor) },
    include: { run: { select: { requester: { select: { name: true } } } } },
  });
  const pulls = (await withCosts(db, rows)).map((pull) => ({ ...pull, person: pull.run.requester.name }));
  const by = (group: (typeof OUTCOME_GROUPS)[number]): Outcome[] =>
    [...Map.groupBy(pulls, (pull) => pull[group])]
      .map(([name, some]) => outcomeOf(name, some))
      .sort((a, b) => b.opened - a.opened);
  return {
    total: outcomeOf(null, pulls),
    person: by("person"),
    repo: by("repo"),
    model: by("model"),
    harness: by("harness"),
  };
}
