import { EFFORTS, type Effort } from "#core/constants.ts";
import type { Usage } from "#core/events.ts";
import type { ApiFormatName, Cloud } from "#platform/config/blocks/providers.ts";
import type { ProviderDefaults } from "#platform/config/builtin-providers.ts";
import type { Endpoint } from "#platform/config/cloud-endpoints.ts";

/** Dollars per million tokens. */
export type Rates = Record<keyof Usage, number>;

/** A tier's rates apply to the entire call once its input exceeds `inputTokensAbove`. */
export type Price = Rates & { tiers?: (Rates & { inputTokensAbove: number })[] };

/** Everything that a harness is told about a model. */
export interface ModelCard {
  /** The provider's name for the model. */
  name: string;
  wire: ApiFormatName;
  context: number;
  maxOutput: number;
  images: boolean;
  /** The supported effort levels. Empty for a model with no reasoning. */
  efforts: Effort[];
  /** How the model departs from its API format, using the field names of pi's catalog. */
  compat: Record<string, unknown>;
}

/** Where a provider's credentials come from. If no field is set, the provider needs none. */
export interface KeySource {
  keyVariable?: string;
  /** The provider's name in the credentials of the OpenCode installed on this machine. */
  opencodeProvider?: string;
  /** The cloud in which this machine's own identity is used. */
  cloud?: Cloud;
  /** The configured headers, with their variables not yet replaced. */
  headers?: Record<string, string>;
}

export interface Model
  extends KeySource,
    Pick<ProviderDefaults, "keyIn" | "sessionHeader">,
    Pick<Endpoint, "envelope" | "signedFor"> {
  /** `provider/name`. */
  id: string;
  card: ModelCard;
  baseUrl: string;
  price: Price | undefined;
  /** For a model with no price, the prices of its provider's other paid models. */
  providerPrices?: Price[];
}

/** Returns the supported effort nearest to the requested one. A tie goes to the lower level. */
export function nearestEffort({ efforts }: ModelCard, wanted: Effort | undefined): Effort | undefined {
  if (!wanted) return undefined;
  const gap = (effort: Effort): number => Math.abs(EFFORTS.indexOf(effort) - EFFORTS.indexOf(wanted));
  return efforts.toSorted((a, b) => gap(a) - gap(b))[0];
}

/** Billing details that a provider may report along with token counts. */
export interface Billing {
  /** The amount that the provider says it charged. */
  billedUsd?: number;
  /** The part of `cacheWrite` that is kept for an hour, at twice the price of input. */
  hourCacheWrite?: number;
}

/** Returns a call's cost in dollars, or null if the price is unknown. */
export function calculateCost({ price }: Pick<Model, "price">, usage: Usage, billing: Billing = {}): number | null {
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
