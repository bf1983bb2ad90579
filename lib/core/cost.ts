import type { EventData } from "./events.ts";

export interface Cost {
  /** Null if nothing is known of it. */
  costUsd: number | null;
  /** Whether more may be billed: a call had no known price, or was cut off before its provider had counted it all. */
  costIsFloor: boolean;
}

/** "At least nothing" is no figure, and would read as free. */
export function toCost({ costUsd, costIsFloor }: Cost): Cost {
  return { costUsd: costIsFloor && !costUsd ? null : costUsd, costIsFloor };
}

export function costOfCall({ costUsd, partial }: Pick<EventData["model_call"], "costUsd" | "partial">): Cost {
  return toCost({ costUsd, costIsFloor: costUsd === null || Boolean(partial) });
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

/** `figure` writes the dollars. */
export function costText({ costUsd, costIsFloor }: Cost, figure: (usd: number) => string): string {
  return costUsd === null ? "unknown" : `${costIsFloor ? "≥ " : ""}${figure(costUsd)}`;
}

/** An amount under a cent keeps two significant digits, so that it never reads as zero. */
export function formatUsd(usd: number): string {
  const maximumSignificantDigits = usd > 0 && usd < 0.00995 ? 2 : undefined;
  return usd.toLocaleString("en-US", { style: "currency", currency: "USD", maximumSignificantDigits });
}

export const formatCost = (cost: Cost): string => costText(cost, formatUsd);
