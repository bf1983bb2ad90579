import { EFFORTS, type Effort } from "#core/constants.ts";
import type { Usage } from "#core/events.ts";
import type { WireName } from "#platform/config/blocks/providers.ts";
import type { Builtin } from "./builtin.ts";

/** Dollars per million tokens. */
export type Rates = Record<keyof Usage, number>;

/** A tier's rates apply to the whole of a call whose input is above its size. */
export type Price = Rates & { tiers?: (Rates & { inputTokensAbove: number })[] };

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

/** With neither, the provider needs no key. */
export interface KeySource {
  keyVariable?: string;
  /** The provider's name among the keys that this machine's own OpenCode holds. */
  opencodeProvider?: string;
}

export interface Model extends KeySource, Pick<Builtin, "keyIn" | "sessionHeader"> {
  /** `provider/name`. */
  id: string;
  card: ModelCard;
  baseUrl: string;
  price: Price | undefined;
  /** For a model with no price: those that its provider lists for others, unless they are free. */
  providerPrices?: Price[];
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

/** What a provider may say of a call, besides its tokens. */
export interface Billing {
  /** Its own figure for what it charged. */
  billedUsd?: number;
  /** The part of `cacheWrite` that is kept for an hour, at twice the price of input. */
  hourCacheWrite?: number;
}

/** Null if the price is unknown. */
export function costOf({ price }: Pick<Model, "price">, usage: Usage, billing: Billing = {}): number | null {
  const { billedUsd, hourCacheWrite = 0 } = billing;
  if (billedUsd !== undefined) return billedUsd;
  const kinds = ["input", "output", "cacheRead", "cacheWrite"] as const;
  if (kinds.every((kind) => usage[kind] === 0)) return 0;
  if (!price) return null;
  const allInput = usage.input + usage.cacheRead + usage.cacheWrite;
  const rates = price.tiers?.findLast(({ inputTokensAbove }) => allInput > inputTokensAbove) ?? price;
  const surcharge = Math.min(hourCacheWrite, usage.cacheWrite) * (2 * rates.input - rates.cacheWrite);
  return kinds.reduce((sum, kind) => sum + usage[kind] * rates[kind], surcharge) / 1e6;
}
