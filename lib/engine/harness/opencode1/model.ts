import type { Effort } from "#core/constants.ts";
import type { ModelCard } from "#engine/models/model.ts";
import type { ApiFormatName } from "#platform/config/blocks/providers.ts";
import type { HarnessSettings } from "../contract.ts";
import { API_FORMAT_SETUPS, modelRef, NO_TIMEOUTS } from "../opencode/model.ts";
import type { DirectorySetup } from "./protocol.ts";

/** The provider package for each API format. All four are built into OpenCode 1. */
const PACKAGES: Record<ApiFormatName, string> = {
  "anthropic-messages": "@ai-sdk/anthropic",
  "openai-chat": "@ai-sdk/openai-compatible",
  "openai-responses": "@ai-sdk/openai",
  google: "@ai-sdk/google",
};

export function modelOf(card: ModelCard): { providerID: string; modelID: string } {
  const { id, providerID } = modelRef(card);
  return { providerID, modelID: id };
}

/** Returns the same options as for version 2, except that the chat package calls one field `reasoningEffort`. */
function effortOptions(effort: Effort, card: ModelCard): object {
  const { settings, body = {} } = API_FORMAT_SETUPS[card.wire].effort(effort, card);
  const { reasoning_effort: reasoningEffort, ...rest } = body;
  return { reasoningEffort, ...rest, ...settings };
}

export function modelSetup(
  card: ModelCard,
  server: string,
  settings: HarnessSettings,
): Pick<DirectorySetup, "wire" | "provider" | "maxOutput" | "maxTokensField"> {
  const { name, wire, context, maxOutput, compat } = card;
  const model = {
    id: name,
    name,
    // Otherwise OpenCode adds options that it guesses from the model's name, and they clash with ours.
    reasoning: false,
    interleaved: compat.requiresReasoningContentOnAssistantMessages ? { field: "reasoning_content" } : undefined,
    modalities: { input: card.images ? ["text", "image"] : ["text"], output: ["text"] },
    // OpenCode applies the compaction buffer only to a model that has an input limit.
    limit: { context, output: maxOutput, input: settings["compaction.buffer"] ? context : undefined },
    variants: Object.fromEntries(card.efforts.map((effort) => [effort, effortOptions(effort, card)])),
  };
  return {
    wire,
    maxOutput,
    maxTokensField: wire === "openai-chat" ? (compat.maxTokensField as string | undefined) : undefined,
    provider: {
      npm: PACKAGES[wire],
      options: { baseURL: `${server}/api/model${API_FORMAT_SETUPS[wire].path}`, apiKey: "per-run", ...NO_TIMEOUTS },
      models: { [modelOf(card).modelID]: model },
    },
  };
}
