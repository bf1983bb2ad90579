import type { WireName } from "#config/blocks/providers.ts";
import type { Usage } from "#core/events.ts";

/** What the proxy needs to know about one kind of API. */
export interface Wire {
  /** The one path that a run may call, under /api/model. */
  path: string;
  url(baseUrl: string): string;
  keyHeaders(key: string): Record<string, string>;
  /** The request headers that go on to the provider. */
  passes: readonly string[];
  /** The counts in one streamed event, or in a whole answer. Later counts replace earlier ones. */
  usageIn(event: unknown): Partial<Usage>;
  /** An error in the shape that this wire's clients read. */
  error(message: string): unknown;
}

interface AnthropicUsage {
  input_tokens?: number;
  output_tokens?: number;
  cache_read_input_tokens?: number;
  cache_creation_input_tokens?: number;
}

interface ChatUsage {
  prompt_tokens?: number;
  completion_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number };
}

export const WIRE: Record<WireName, Wire> = {
  "anthropic-messages": {
    path: "/v1/messages",
    url: (baseUrl) => `${baseUrl.replace(/\/v1$/, "")}/v1/messages`,
    keyHeaders: (key) => ({ "x-api-key": key }),
    passes: ["anthropic-version", "anthropic-beta"],
    usageIn(event) {
      const { usage, message } = event as { usage?: AnthropicUsage; message?: { usage?: AnthropicUsage } };
      const counts = usage ?? message?.usage;
      return {
        input: counts?.input_tokens,
        output: counts?.output_tokens,
        cacheRead: counts?.cache_read_input_tokens,
        cacheWrite: counts?.cache_creation_input_tokens,
      };
    },
    error: (message) => ({ type: "error", error: { type: "api_error", message } }),
  },
  "openai-chat": {
    path: "/chat/completions",
    url: (baseUrl) => `${baseUrl}/chat/completions`,
    keyHeaders: (key) => ({ authorization: `Bearer ${key}` }),
    passes: [],
    usageIn(event) {
      const { usage } = event as { usage?: ChatUsage | null };
      if (!usage) return {};
      const cacheRead = usage.prompt_tokens_details?.cached_tokens ?? 0;
      return { input: (usage.prompt_tokens ?? 0) - cacheRead, output: usage.completion_tokens, cacheRead };
    },
    error: (message) => ({ error: { type: "api_error", message } }),
  },
};
