import type { Usage } from "#core/events.ts";
import type { Billing, ModelCard } from "../model.ts";

export type Body = Record<string, unknown>;

/** What the proxy needs to know about one kind of API. */
export interface Wire {
  /** What a run may call, under /api/model. */
  path: RegExp;
  /** `asked` is the path that the run called. */
  url(baseUrl: string, model: string, asked: string): string;
  keyHeader: "authorization" | "x-api-key" | "x-goog-api-key";
  /** The request headers that go on to the provider. */
  passes: readonly string[];
  /** The fields that must be changed so that the call reaches this model, and reports its usage. Undefined drops one. */
  pin(body: Body, card: ModelCard): Body;
  /** The fields that must be changed so that a fallback model can take a call that was made for another. */
  fit(body: Body, card: ModelCard): Body;
  /** The fields that keep the model from calling the tools that it is shown. */
  toolsOff: Body;
  /** The counts in one streamed event, or in a whole answer. Later counts replace earlier ones. */
  usageIn(event: never): Partial<Usage> & Billing;
  /** Matches the data of an event that says that the answer is whole. */
  lastEvent: RegExp;
  /** The seconds that an error's body asks the caller to wait, on a wire that has no header for it. */
  waitIn?(error: string): number | undefined;
  /** An error in the shape that this wire's clients read. */
  error(message: string, status: number): unknown;
}

export function capped(tokens: unknown, { maxOutput }: ModelCard): number | undefined {
  return typeof tokens === "number" ? Math.min(tokens, maxOutput) : undefined;
}

/** OpenAI and Google count cached input within the input. */
export function splitInput(total = 0, cacheRead = 0, cacheWrite = 0): Omit<Usage, "output"> {
  return { input: Math.max(0, total - cacheRead - cacheWrite), cacheRead, cacheWrite };
}

/** OpenRouter adds these to the counts, on each of its wires. */
export interface Charge {
  cost?: number;
  is_byok?: boolean;
  cost_details?: { upstream_inference_cost?: number | null } | null;
}

/** Its price depends on the host that took the call. With a key of the user's own, `cost` is only its fee. */
export function billedUsd({ cost, is_byok: ownKey, cost_details: details }: Charge = {}): number | undefined {
  const upstream = ownKey === false ? 0 : ownKey && details?.upstream_inference_cost;
  return typeof cost === "number" && typeof upstream === "number" ? cost + upstream : undefined;
}
