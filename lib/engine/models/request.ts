// Fits a harness's request to the model that gets it, and sends it again if the provider refuses a part that can go.
import { asFields } from "#core/fields.ts";
import { isBindingRefusal, isReasoningRefusal } from "./failures.ts";
import { BINDING_BETA, betasForFallback, bindsThinking } from "./formats/anthropic-request.ts";
import type { Body } from "./formats/api-format.ts";
import { API_FORMAT_ADAPTERS } from "./formats/api-formats.ts";
import type { Model } from "./model.ts";
import type { ModelCall, ProviderResponse } from "./upstream.ts";

/** What one model's provider has refused during an attempt, so that later steps do not send it again. */
export interface Refused {
  /** Whether it refused `thinking.block_binding`, as a gateway does that does not pass betas on. */
  binding: boolean;
  /** The signatures of the reasoning that it could not verify. */
  reasoning: Set<unknown>;
}

export interface Target {
  model: Model;
  isFallback: boolean;
  toolsOff: boolean;
  refused: Refused;
}

const betasOf = ({ headers }: ModelCall): string[] => headers.get("anthropic-beta")?.match(/[^\s,]+/g) ?? [];

function withBetas(call: ModelCall, betas: readonly string[]): ModelCall {
  const headers = new Headers(call.headers);
  headers.set("anthropic-beta", [...new Set(betas)].join(","));
  return { ...call, headers };
}

/** Returns the call with another `thinking`. It is changed within the bytes, because serializing them all is slow. */
function withThinking(call: ModelCall, thinking: unknown): ModelCall {
  const { bytes, body } = call;
  const before = Buffer.from(`"thinking":${JSON.stringify(body.thinking)}`);
  const at = bytes.indexOf(before);
  if (at < 0 || bytes.includes(before, at + 1)) return call;
  const after = Buffer.from(`"thinking":${JSON.stringify(thinking)}`);
  const parts = [bytes.subarray(0, at), after, bytes.subarray(at + before.length)];
  return { ...call, bytes: Buffer.concat(parts), body: { ...body, thinking } };
}

/**
 * Claude refuses a thinking block once anything before it has changed, as after a compaction or new instructions. This
 * asks it to drop such blocks instead.
 */
function withBinding(call: ModelCall, body: Body, { model, refused }: Target): { call: ModelCall; body: Body } {
  if (model.card.wire !== "anthropic-messages") return { call, body };
  const { block_binding: given, ...plain } = asFields(body.thinking);
  if (refused.binding) {
    const betas = betasOf(call).filter((beta) => beta !== BINDING_BETA);
    return { call: withBetas(call, betas), body: given ? { ...body, thinking: plain } : body };
  }
  if (plain.type !== "adaptive" || !bindsThinking(model.card)) return { call, body };
  const withBeta = withBetas(call, [...betasOf(call), BINDING_BETA]);
  if (given) return { call: withBeta, body };
  const thinking = { ...plain, block_binding: { prefix_mismatch_behavior: "drop_block" } };
  return { call: withThinking(withBeta, thinking), body: { ...body, thinking } };
}

/** Returns the call, and every field of the body to send. A field that is to be removed is undefined. */
export function fitRequest(original: ModelCall, target: Target): { call: ModelCall; body: Body } {
  const { model, isFallback, toolsOff, refused } = target;
  const wire = API_FORMAT_ADAPTERS[model.card.wire];
  const removed = Object.fromEntries(Object.keys(original.body).map((field) => [field, undefined]));
  const body = { ...removed, ...(isFallback ? wire.adaptToFallback(original.body, model.card) : original.body) };
  Object.assign(body, wire.pinModel(body, model.card), wire.fitHistory?.(body, model));
  if (refused.reasoning.size > 0)
    Object.assign(
      body,
      wire.dropReasoning(body, (signature) => refused.reasoning.has(signature)),
    );
  if (toolsOff && Array.isArray(body.tools) && body.tools.length > 0) Object.assign(body, wire.toolsOff);
  return withBinding(isFallback ? withBetas(original, betasForFallback(betasOf(original))) : original, body, target);
}

/** Notes what a failure says that the provider refuses. Returns whether the next request will differ. */
function noteRefusal(answer: ProviderResponse, body: Body, { model, refused }: Target): boolean {
  if (!("error" in answer)) return false;
  if (isBindingRefusal(answer) && !refused.binding) {
    refused.binding = true;
    return true;
  }
  if (!isReasoningRefusal(answer)) return false;
  // The provider names only the first block that it refuses, and those after it depend on it, so all of them go.
  const before = refused.reasoning.size;
  API_FORMAT_ADAPTERS[model.card.wire].dropReasoning(body, (signature) => Boolean(refused.reasoning.add(signature)));
  return refused.reasoning.size > before;
}

/** Sends a call until it is accepted or nothing more can be left out. A refused request is not billed. */
export async function sendFitted<Answer extends ProviderResponse>(
  original: ModelCall,
  target: Target,
  send: (call: ModelCall, body: Body) => Promise<Answer>,
): Promise<Answer> {
  // Parallel calls share `target.refused`, so each works on a copy to tell what it has already tried.
  const refused = { binding: target.refused.binding, reasoning: new Set(target.refused.reasoning) };
  for (;;) {
    const { call, body } = fitRequest(original, { ...target, refused });
    const answer = await send(call, body);
    if (!noteRefusal(answer, body, { ...target, refused })) return answer;
    target.refused.binding ||= refused.binding;
    for (const signature of refused.reasoning) target.refused.reasoning.add(signature);
  }
}
