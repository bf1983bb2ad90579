import type { Usage } from "#core/events.ts";
import type { ModelCard } from "../model.ts";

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
  pin(body: Body, model: string): Body;
  /** The fields that must be changed so that a fallback model can take a call that was made for another. */
  fit(body: Body, card: ModelCard): Body;
  /** The fields that keep the model from calling the tools that it is shown. */
  toolsOff: Body;
  /** The counts in one streamed event, or in a whole answer. Later counts replace earlier ones. */
  usageIn(event: never): Partial<Usage>;
  /** Matches the data of a stream's last event. */
  lastEvent: RegExp;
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
