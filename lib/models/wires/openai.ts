import { capped, splitInput, type Wire } from "./wire.ts";

interface CacheCounts {
  cached_tokens?: number;
  cache_write_tokens?: number;
}

interface ChatCounts extends CacheCounts {
  prompt_tokens?: number;
  completion_tokens?: number;
  total_tokens?: number;
  prompt_tokens_details?: CacheCounts | null;
  prompt_cache_hit_tokens?: number;
}

interface ResponseCounts {
  input_tokens?: number;
  output_tokens?: number;
  input_tokens_details?: CacheCounts | null;
}

const shared = {
  keyHeader: "authorization",
  passes: [],
  toolsOff: { tool_choice: "none" },
  error: (message: string) => ({ error: { type: "api_error", message } }),
} as const;

export const openaiChat: Wire = {
  ...shared,
  path: /^(\/v1)?\/chat\/completions$/,
  url: (baseUrl) => `${baseUrl}/chat/completions`,
  pin(body, model) {
    const hidesUsage = body.stream && !Object(body.stream_options).include_usage;
    // Gateways read `models` as a list to choose from.
    return { model, models: undefined, ...(hidesUsage ? { stream_options: { include_usage: true } } : {}) };
  },
  fit: (body, card) => ({
    max_tokens: capped(body.max_tokens, card),
    max_completion_tokens: capped(body.max_completion_tokens, card),
    ...(card.efforts.length === 0 && { reasoning_effort: undefined, reasoning: undefined }),
  }),
  usageIn(event: { usage?: ChatCounts | null; choices?: { usage?: ChatCounts | null }[] }) {
    // Moonshot streams its counts inside the last choice.
    const usage = event.usage ?? event.choices?.[0]?.usage;
    if (!usage) return {};
    const {
      prompt_tokens: prompt = 0,
      completion_tokens: completion = 0,
      total_tokens: total = 0,
      prompt_tokens_details: details,
    } = usage;
    const cached = details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens;
    // Some providers leave reasoning out of the completion, and count it only in the total.
    return { ...splitInput(prompt, cached, details?.cache_write_tokens), output: Math.max(completion, total - prompt) };
  },
  lastEvent: /^\[DONE\]/,
};

export const openaiResponses: Wire = {
  ...shared,
  path: /^(\/v1)?\/responses$/,
  url: (baseUrl) => `${baseUrl}/responses`,
  // A background response would be billed after this call has been metered.
  pin: (_body, model) => ({ model, models: undefined, background: undefined }),
  fit: (body, card) => ({
    max_output_tokens: capped(body.max_output_tokens, card),
    ...(card.efforts.length === 0 && { reasoning: undefined, include: undefined }),
  }),
  usageIn({ usage, response }: { usage?: ResponseCounts | null; response?: { usage?: ResponseCounts | null } }) {
    const counts = usage ?? response?.usage;
    if (!counts) return {};
    const details = counts.input_tokens_details;
    return {
      ...splitInput(counts.input_tokens, details?.cached_tokens, details?.cache_write_tokens),
      output: counts.output_tokens,
    };
  },
  lastEvent: /^\{\s*"type":\s*"response\.(completed|incomplete)"/,
};
