import { type Cost, divideCost, formatCost, toCost } from "#core/cost.ts";
import type { Spend } from "#surfaces/dashboard/costs/report.ts";
import { plural } from "../ui/format.ts";

const totalOf = ({ usd, floors }: Spend): Cost => toCost({ costUsd: usd, costIsFloor: floors > 0 });

export const formatSpend = (spend: Spend): string => formatCost(totalOf(spend));

export const costPerRun = (spend: Spend): Cost => divideCost(totalOf(spend), spend.runs);

export function describeSpend(spend: Spend): string {
  return `${formatSpend(spend)} for ${plural(spend.runs, "run")}${spend.floors > 0 ? `, of which ${spend.floors} may have cost more` : ""}`;
}

export const successRate = ({ succeeded, ended }: Spend): number | null => (ended > 0 ? succeeded / ended : null);

export const formatShare = (share: number | null): string => (share === null ? "–" : `${Math.round(share * 100)}%`);

/** Rounds a value up to a round number for the top of a chart's axis. */
export function roundUp(value: number): number {
  if (value <= 0) return 1;
  const unit = 10 ** Math.floor(Math.log10(value));
  return ([1, 2, 4, 6, 8].find((step) => step * unit >= value) ?? 10) * unit;
}
