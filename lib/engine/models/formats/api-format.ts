import { EFFORTS, type Effort } from "#core/constants.ts";
import type { Usage } from "#core/events.ts";
import { type Billing, type Model, type ModelCard, nearestEffort } from "../model.ts";
import type { CallRepair } from "./stream-calls.ts";

export type Body = Record<string, unknown>;

/** Where in a streamed event its new text is. */
export interface DeltaPlace {
  holder: Body;
  field: string;
}

/** What the proxy needs to know about one API format. */
export interface ApiFormatAdapter {
  /** The paths under /api/model that a run may call. */
  path: RegExp;
  /** Returns the provider's URL for the path that the run called. */
  url(baseUrl: string, model: string, requestPath: string): string;
  keyHeader: "authorization" | "x-api-key" | "x-goog-api-key";
  /** The request headers that are forwarded to the provider. */
  forwardedHeaders: readonly string[];
  /** Returns the field changes that make the call use this model and report its usage. Undefined removes a field. */
  pinModel(body: Body, card: ModelCard): Body;
  /** Returns a new body for a fallback model, with only the fields that it is known to accept. */
  adaptToFallback(body: Body, card: ModelCard): Body;
  /** Returns the field changes that make a history valid for this model, whichever models wrote it. */
  fitHistory?(body: Body, model: Model): Body;
  /** Returns the field changes that leave out the earlier reasoning whose signature `isRefused` picks. */
  dropReasoning(body: Body, isRefused: (signature: unknown) => boolean): Body;
  /** Whether a streamed event only opens the response or keeps it alive, and has none of the model's output. */
  isPreamble(event: Body): boolean;
  repairCalls(): CallRepair;
  /** Finds the text of an event that only adds to some text, reasoning or tool input, and so can be joined to the next. */
  findDelta?(event: Body): DeltaPlace | undefined;
  /** The fields that keep the model from calling the tools that it is shown. */
  toolsOff: Body;
  /** Returns the counts in one streamed event or in a whole response. Later counts replace earlier ones. */
  parseUsage(event: never): Partial<Usage> & Billing;
  /** Matches the data of the event that marks a response as complete. */
  lastEvent: RegExp;
  /** Returns the retry delay in an error's body, in seconds, for API formats that have no header for it. */
  parseRetryDelay?(error: string): number | undefined;
  /** Returns an error body in the shape that this API format's clients expect. */
  error(message: string, status: number): unknown;
}

export function capOutputTokens(tokens: unknown, { maxOutput }: ModelCard): number | undefined {
  return typeof tokens === "number" ? Math.min(tokens, maxOutput) : undefined;
}

/** Returns the model's nearest level to the effort in a request, if the request has one. */
export function fitEffort(given: unknown, card: ModelCard): Effort | undefined {
  return nearestEffort(
    card,
    EFFORTS.find((effort) => effort === String(given).toLowerCase()),
  );
}

/** OpenAI and Google count cached input within the input. */
export function splitInput(total = 0, cacheRead = 0, cacheWrite = 0): Omit<Usage, "output"> {
  return { input: Math.max(0, total - cacheRead - cacheWrite), cacheRead, cacheWrite };
}

/** The billing fields that OpenRouter adds to the usage, in every API format. */
export interface Charge {
  cost?: number;
  is_byok?: boolean;
  cost_details?: { upstream_inference_cost?: number | null } | null;
}

/**
 * Returns what OpenRouter billed, which depends on the host that took the call. If the user brought their own key,
 * `cost` is only OpenRouter's fee.
 */
export function billedUsd({ cost, is_byok: ownKey, cost_details: details }: Charge = {}): number | undefined {
  const upstream = ownKey === false ? 0 : ownKey && details?.upstream_inference_cost;
  return typeof cost === "number" && typeof upstream === "number" ? cost + upstream : undefined;
}
