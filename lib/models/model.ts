import type { WireName } from "#config/blocks/providers.ts";
import type { Usage } from "#core/events.ts";
import { EFFORTS, type Effort } from "#core/words.ts";

/** Dollars per million tokens. */
export type Price = Record<keyof Usage, number>;

/** All that a harness is told about a model. */
export interface ModelCard {
  /** As the provider knows it. */
  name: string;
  wire: WireName;
  context: number;
  maxOutput: number;
  images: boolean;
  /** The levels that it takes. Empty for a model with no reasoning. */
  efforts: Effort[];
  /** How its API differs from others on the same wire, in the words of pi's catalog. */
  compat: Record<string, unknown>;
}

export interface Model {
  /** `provider/name`. */
  id: string;
  card: ModelCard;
  baseUrl: string;
  keyVariable: string | undefined;
  price: Price | undefined;
}

declare module "#core/live-run.ts" {
  interface LiveRun {
    model: Model;
  }
}

declare module "#core/services.ts" {
  interface Services {
    /** Set while the demo plays. No request can name it. */
    demoModel?: Model;
  }
}

/** The level nearest to the one asked for that the model supports, the lower of two equally near. */
export function nearestEffort({ efforts }: ModelCard, wanted: Effort | undefined): Effort | undefined {
  if (!wanted) return undefined;
  const gap = (effort: Effort): number => Math.abs(EFFORTS.indexOf(effort) - EFFORTS.indexOf(wanted));
  return efforts.toSorted((a, b) => gap(a) - gap(b))[0];
}

export function costOf({ price }: Model, usage: Usage): number | null {
  const kinds = ["input", "output", "cacheRead", "cacheWrite"] as const;
  if (kinds.every((kind) => usage[kind] === 0)) return 0;
  return price ? kinds.reduce((sum, kind) => sum + usage[kind] * price[kind], 0) / 1e6 : null;
}
