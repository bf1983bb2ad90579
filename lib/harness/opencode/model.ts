import { hash } from "node:crypto";
import type { WireName } from "#config/blocks/providers.ts";
import type { Effort } from "#core/words.ts";
import type { ModelCard } from "#models/model.ts";
import { PROVIDER } from "./protocol.ts";

/** For Anthropic models that take a budget of tokens in place of a level. These are pi's figures too. */
const THINKING_BUDGET: Record<Effort, number> = { low: 2048, medium: 8192, high: 16_384, xhigh: 16_384, max: 16_384 };

interface WireSetup {
  package: string;
  path: string;
  effort(effort: Effort, card: ModelCard): object;
}

const WIRES: Record<WireName, WireSetup> = {
  "anthropic-messages": {
    package: "@opencode/ai/providers/anthropic",
    path: "/v1",
    effort: (effort, { compat, maxOutput }) =>
      compat.forceAdaptiveThinking
        ? { thinking: { type: "adaptive" }, effort }
        : { thinking: { type: "enabled", budgetTokens: Math.min(THINKING_BUDGET[effort], maxOutput - 1024) } },
  },
  "openai-chat": {
    package: "@opencode/ai/providers/openai-compatible",
    path: "",
    effort: (reasoningEffort) => ({ reasoningEffort }),
  },
};

/** OpenCode picks its prompt and tools by the model's name, so the id keeps that. The rest tells two providers' models of one name apart. */
export function modelRef(card: ModelCard): { id: string; providerID: string } {
  return { id: `${card.name}@${hash("sha1", JSON.stringify(card)).slice(0, 6)}`, providerID: PROVIDER };
}

export function modelInfo(card: ModelCard, server: string): { id: string; [field: string]: unknown } {
  const wire = WIRES[card.wire];
  return {
    ...modelRef(card),
    modelID: card.name,
    name: card.name,
    package: wire.package,
    settings: { baseURL: `${server}/api/model${wire.path}`, apiKey: "per-run" },
    capabilities: { tools: true, input: card.images ? ["text", "image"] : ["text"], output: ["text"] },
    variants: card.efforts.map((id) => ({ id, settings: wire.effort(id, card) })),
    limit: { context: card.context, output: card.maxOutput },
    time: { released: 0 },
    cost: [],
    status: "active",
    enabled: true,
  };
}
