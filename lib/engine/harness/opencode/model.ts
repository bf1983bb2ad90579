import { hash } from "node:crypto";
import type { Effort } from "#core/constants.ts";
import type { ModelCard } from "#engine/models/model.ts";
import type { ApiFormatName } from "#platform/config/blocks/providers.ts";
import { PROVIDER } from "./protocol.ts";

/** Thinking budgets for models that take a number of tokens instead of an effort level. */
const THINKING_BUDGET: Record<Effort, number> = { low: 2048, medium: 8192, high: 16_384, xhigh: 16_384, max: 16_384 };

/** The proxy decides how long a model may be silent. OpenCode would give up after 5 minutes, and pay for a retry. */
export const NO_TIMEOUTS = { headerTimeout: false, chunkTimeout: false };

interface ApiFormatSetup {
  package: string;
  path: string;
  effort(effort: Effort, card: ModelCard): { settings?: object; body?: Record<string, unknown> };
}

export const API_FORMAT_SETUPS: Record<ApiFormatName, ApiFormatSetup> = {
  "anthropic-messages": {
    package: "@opencode/ai/providers/anthropic",
    path: "/v1",
    effort: (effort, { compat, maxOutput }) => ({
      // Claude puts its words between tool calls in thinking blocks, which are empty unless a summary is asked for.
      settings: compat.forceAdaptiveThinking
        ? { thinking: { type: "adaptive", display: "summarized" }, effort }
        : { thinking: { type: "enabled", budgetTokens: Math.min(THINKING_BUDGET[effort], maxOutput - 1024) } },
    }),
  },
  "openai-chat": {
    package: "@opencode/ai/providers/openai-compatible",
    path: "",
    effort(effort, { compat }) {
      if (compat.supportsReasoningEffort === false) return {};
      return {
        body: compat.thinkingFormat === "openrouter" ? { reasoning: { effort } } : { reasoning_effort: effort },
      };
    },
  },
  "openai-responses": {
    package: "@opencode/ai/providers/openai/responses",
    path: "",
    effort: (reasoningEffort) => ({
      settings: { reasoningEffort, reasoningSummary: "auto", include: ["reasoning.encrypted_content"] },
    }),
  },
  google: {
    package: "@opencode/ai/providers/google",
    path: "",
    effort(effort, { compat }) {
      const amount =
        compat.thinkingConfig === "level" ? { thinkingLevel: effort } : { thinkingBudget: THINKING_BUDGET[effort] };
      return { settings: { thinkingConfig: { includeThoughts: true, ...amount } } };
    },
  },
};

/**
 * Returns the model's id in OpenCode. The id keeps the model's name, by which OpenCode picks its prompt and tools, and
 * adds a hash to tell apart models with the same name.
 */
export function modelRef(card: ModelCard): { id: string; providerID: string } {
  return { id: `${card.name}@${hash("sha1", JSON.stringify(card)).slice(0, 6)}`, providerID: PROVIDER };
}

export function modelInfo(card: ModelCard, server: string): { id: string; [field: string]: unknown } {
  const wire = API_FORMAT_SETUPS[card.wire];
  return {
    ...modelRef(card),
    modelID: card.name,
    name: card.name,
    package: wire.package,
    settings: { baseURL: `${server}/api/model${wire.path}`, apiKey: "per-run", transport: "http" },
    compatibility: {
      maxTokensField: card.compat.maxTokensField,
      requireReasoning: card.compat.requiresReasoningContentOnAssistantMessages,
    },
    capabilities: { tools: true, input: card.images ? ["text", "image"] : ["text"], output: ["text"] },
    variants: card.efforts.map((id) => ({ id, ...wire.effort(id, card) })),
    limit: { context: card.context, output: card.maxOutput },
    time: { released: 0 },
    cost: [],
    status: "active",
    enabled: true,
  };
}
