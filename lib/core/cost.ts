import type { EventData } from "./events.ts";

export interface Cost {
  /** Null if the cost is unknown. */
  costUsd: number | null;
  /** Whether the real cost may be higher, because a call had no known price or was cut off. */
  costIsFloor: boolean;
}

/** Turns "at least $0" into "unknown", because it would read as free. */
export function toCost({ costUsd, costIsFloor }: Cost): Cost {
  return { costUsd: costIsFloor && !costUsd ? null : costUsd, costIsFloor };
}

export function costOfCall({ costUsd, partial }: Pick<EventData["model_call"], "costUsd" | "partial">): Cost {
  return toCost({ costUsd, costIsFloor: costUsd === null || Boolean(partial) });
}

/** The rule of `costOfCall` as an SQL aggregate, over a column that holds `model_call` events. */
export function costIsFloorSql(column: string): string {
  return `coalesce(bool_or(${column}->>'costUsd' IS NULL OR ${column}->>'partial' IS NOT NULL), false)`;
}

export function sumCosts(costs: readonly Cost[]): Cost {
  return toCost({
    costUsd: costs.reduce((sum, { costUsd }) => sum + (costUsd ?? 0), 0),
    costIsFloor: costs.some(({ costIsFloor }) => costIsFloor),
  });
}

export function divideCost({ costUsd, costIsFloor }: Cost, among: number): Cost {
  return { costUsd: costUsd && costUsd / among, costIsFloor };
}

/** Formats a cost, with `formatAmount` for the dollar amount. */
export function costText({ costUsd, costIsFloor }: Cost, formatAmount: (usd: number) => string): string {
  return costUsd === null ? "unknown" : `${costIsFloor ? "≥ " : ""}${formatAmount(costUsd)}`;
}

/** An amount under a cent keeps two significant digits, so that it never reads as zero. */
export function formatUsd(usd: number): string {
  const maximumSignificantDigits = usd > 0 && usd < 0.00995 ? 2 : undefined;
  return usd.toLocaleString("en-US", { style: "currency", currency: "USD", maximumSignificantDigits });
}

export const formatCost = (cost: Cost): string => costText(cost, formatUsd);
