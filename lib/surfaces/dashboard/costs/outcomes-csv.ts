import type { Actor } from "#core/command.ts";
import { loadOutcomes, OUTCOME_GROUPS, type Outcome } from "#features/pulls/outcomes.ts";
import type { DbClient } from "#platform/db/driver.ts";

type Cell = string | number | null | undefined;

const COLUMNS: Record<string, (outcome: Outcome) => Cell> = {
  name: ({ name }) => name,
  opened: ({ opened }) => opened,
  merged: ({ merged }) => merged,
  closed: ({ closed }) => closed,
  merge_rate: ({ mergeRate }) => mergeRate?.toFixed(3),
  median_hours_to_merge: ({ medianMsToMerge: ms }) => (ms === null ? null : (ms / 3_600_000).toFixed(2)),
  cost_per_merged_usd: ({ costPerMerge }) => costPerMerge && (costPerMerge.costUsd?.toFixed(6) ?? "unknown"),
  cost_is_floor: ({ costPerMerge }) => costPerMerge && String(costPerMerge.costIsFloor),
};

/** Returns a heading, a row for all pull requests, and one for each person, repo, model and harness. */
export async function outcomeRows(db: DbClient, actor: Actor, since: Date): Promise<Cell[][]> {
  const outcomes = await loadOutcomes(db, actor, since);
  const toRow = (by: string, outcome: Outcome): Cell[] => [by, ...Object.values(COLUMNS).map((cell) => cell(outcome))];
  return [
    ["by", ...Object.keys(COLUMNS)],
    toRow("total", outcomes.total),
    ...OUTCOME_GROUPS.flatMap((group) => outcomes[group].map((outcome) => toRow(group, outcome))),
  ];
}
