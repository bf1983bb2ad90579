// A model call that the server makes for itself: one message, with no harness.
import { createParser } from "eventsource-parser";
import { asFields } from "#core/fields.ts";
import { MIB } from "#core/http.ts";
import { newId } from "#core/ids.ts";
import { readLimited } from "#core/read-limited.ts";
import type { ApiFormatName } from "#platform/config/blocks/providers.ts";
import type { Config } from "#platform/config/load.ts";
import { estimateCost, guessUsage } from "./estimate.ts";
import { extractErrorMessage } from "./failures.ts";
import type { Body } from "./formats/api-format.ts";
import { API_FORMAT_ADAPTERS } from "./formats/api-formats.ts";
import { readCredentials } from "./keys.ts";
import { type Meter, openMeter } from "./meter.ts";
import type { Model, ModelCard } from "./model.ts";
import { callModel, type ModelCall } from "./upstream.ts";

/** Some models always think first, and that counts as output. */
const MAX_OUTPUT_TOKENS = 2048;
const TIMEOUT_MS = 60_000;

interface Format {
  path: string;
  headers?: Record<string, string>;
  body(card: ModelCard, prompt: string, tokens: number): Body;
  /** Returns the piece of the reply that a streamed event holds, if it holds one. */
  textIn(event: Body): unknown;
}

const first = (list: unknown): Body => asFields(Array.isArray(list) ? list[0] : undefined);

const FORMATS: Record<ApiFormatName, Format> = {
  "anthropic-messages": {
    path: "/v1/messages",
    headers: { "anthropic-version": "2023-06-01" },
    body: ({ name }, content, tokens) => ({
      model: name,
      stream: true,
      max_tokens: tokens,
      messages: [{ role: "user", content }],
    }),
    textIn: ({ delta }) => asFields(delta).text,
  },
  "openai-chat": {
    path: "/chat/completions",
    body: ({ name, compat }, content, tokens) => ({
      model: name,
      stream: true,
      [String(compat.maxTokensField ?? "max_completion_tokens")]: tokens,
      messages: [{ role: "user", content }],
    }),
    textIn: ({ choices }) => asFields(first(choices).delta).content,
  },
  "openai-responses": {
    path: "/responses",
    body: ({ name }, content, tokens) => ({
      model: name,
      stream: true,
      store: false,
      max_output_tokens: tokens,
      input: [{ role: "user", content }],
    }),
    textIn: ({ type, delta }) => type === "response.output_text.delta" && delta,
  },
  google: {
    path: "/models/own:streamGenerateContent",
    body: (_card, text, tokens) => ({
      contents: [{ role: "user", parts: [{ text }] }],
      generationConfig: { maxOutputTokens: tokens },
    }),
    textIn({ candidates }) {
      const parts = [asFields(first(candidates).content).parts].flat().map(asFields);
      return parts.flatMap(({ thought, text }) => (thought ? [] : (text ?? []))).join("");
    },
  },
};

/** Builds a streamed call with one user message. `more` adds fields to its body. */
export function buildPromptCall({ card }: Model, prompt: string, signal: AbortSignal, more: Body = {}): ModelCall {
  const format = FORMATS[card.wire];
  const body = { ...format.body(card, prompt, Math.min(MAX_OUTPUT_TOKENS, card.maxOutput)), ...more };
  const id = newId("mc");
  const bytes = Buffer.from(JSON.stringify(body));
  return { id, session: id, path: format.path, headers: new Headers(format.headers), body, bytes, signal };
}

/** Returns what `promptOnce` would cost, in dollars, with the longest reply that it allows. */
export function maxCostOf(model: Model, prompt: string): number {
  const usage = guessUsage(model, { request: Buffer.byteLength(prompt), answer: 0 });
  return estimateCost(model, { ...usage, output: Math.min(MAX_OUTPUT_TOKENS, model.card.maxOutput) })?.usd ?? 0;
}

export type SideCallCost = ReturnType<Meter["read"]>;

/** Returns a model's reply with its cost. The text is empty if the response broke off. Rejects if the call is refused. */
export async function promptOnce(
  config: Config,
  model: Model,
  prompt: string,
): Promise<SideCallCost & { text: string }> {
  const { card } = model;
  const call = buildPromptCall(model, prompt, AbortSignal.timeout(TIMEOUT_MS));
  const withUsage = API_FORMAT_ADAPTERS[card.wire].pinModel(call.body, card);
  const response = await callModel(model, readCredentials(config, model), call, withUsage);
  if ("error" in response) throw new Error(extractErrorMessage(response.error));

  const bytes = (await readLimited(response.stream, MIB).catch(() => undefined))?.bytes;
  const meter = openMeter(model, response.status, response.headers["content-type"], call.bytes.length);
  if (bytes) meter.feed(bytes);
  const cost = meter.read(bytes !== undefined);
  let text = "";
  function collect(data: string): void {
    try {
      const piece = FORMATS[card.wire].textIn(asFields(JSON.parse(data)));
      if (typeof piece === "string") text += piece;
    } catch {
      // A stream can end with a marker that is not JSON.
    }
  }
  if (!cost.partial) createParser({ onEvent: ({ data }) => collect(data) }).feed(`${bytes}\n\n`);
  return { ...cost, text };
}
