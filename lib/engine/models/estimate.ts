// Estimates a call's cost for the spending limits when the real cost is unknown. Estimates are never shown as costs.
import type { Estimate, Usage } from "#core/events.ts";
import { takesCredentials } from "./keys.ts";
import { calculateCost, type Model, type Price } from "./model.ts";

/** Where a provider lists no price at all, a limit in dollars becomes a limit in tokens at this rate. */
export const TOKENS_PER_DOLLAR = 200_000;
const RATE = 1e6 / TOKENS_PER_DOLLAR;
const BY_TOKENS: Price = { input: RATE, output: RATE, cacheRead: RATE / 10, cacheWrite: RATE };

const CHARACTERS_PER_TOKEN = 4;

/** The sizes of a call's request and of the text in its response, in characters. */
export interface CallSizes {
  request: number;
  answer: number;
}

const NO_USAGE: Usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/** Returns the reported usage, with missing counts guessed from the call's size. */
export function guessUsage({ card }: Model, sizes: CallSizes, reported: Usage = NO_USAGE): Usage {
  const tokens = (characters: number, max: number): number =>
    Math.min(Math.ceil(characters / CHARACTERS_PER_TOKEN), max);
  const hasInput = reported.input + reported.cacheRead + reported.cacheWrite > 0;
  return {
    ...reported,
    input: hasInput ? reported.input : tokens(sizes.request, card.context),
    output: Math.max(reported.output, tokens(sizes.answer, card.maxOutput)),
  };
}

function pricesForLimits(model: Model): { prices: Price[]; price: Estimate["price"] } {
  if (model.price) return { prices: [model.price], price: "own" };
  if (model.providerPrices?.length) return { prices: model.providerPrices, price: "highest" };
  return { prices: takesCredentials(model) ? [BY_TOKENS] : [], price: "tokens" };
}

/** Returns undefined for a call that is free, as on a provider with no key and no prices. */
export function estimateCost(model: Model, usage: Usage): Estimate | undefined {
  const { prices, price } = pricesForLimits(model);
  const usd = Math.max(0, ...prices.map((each) => calculateCost({ price: each }, usage) ?? 0));
  return usd > 0 ? { usd, price } : undefined;
}
