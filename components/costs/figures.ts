import type { Spend } from "#dashboard/costs/report.ts";
import { formatUsd, plural } from "../ui/format.ts";

/** A sum that leaves unpriced runs out is marked as a floor. */
export function costOf({ usd, unpriced }: Spend): string {
  if (unpriced === 0) return formatUsd(usd);
  return usd ? `≥ ${formatUsd(usd)}` : formatUsd(null);
}

export function describeSpend(spend: Spend): string {
  return `${costOf(spend)} for ${plural(spend.runs, "run")}${spend.unpriced > 0 ? `, ${spend.unpriced} with an unknown price` : ""}`;
}

export const costPerRun = ({ usd, runs, unpriced }: Spend): number | null =>
  !usd && unpriced > 0 ? null : (usd ?? 0) / (runs - unpriced || 1);

export const successRate = ({ succeeded, ended }: Spend): number | null => (ended > 0 ? succeeded / ended : null);

export const formatShare = (share: number | null): string => (share === null ? "–" : `${Math.round(share * 100)}%`);

/** The round number at or above a value, for the top of an axis. */
export function roundUp(value: number): number {
  if (value <= 0) return 1;
  const unit = 10 ** Math.floor(Math.log10(value));
  return ([1, 2, 4, 6, 8].find((step) => step * unit >= value) ?? 10) * unit;
}
