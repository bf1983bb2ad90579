import { asFields } from "#core/fields.ts";
import { adaptToFallback, dropReasoning, fitHistory } from "./anthropic-request.ts";
import { type ApiFormatAdapter, billedUsd, type Charge } from "./api-format.ts";
import { repairAnthropicCalls } from "./stream-calls.ts";

interface Counts extends Charge {
  input_tokens?: number;
  output_tokens?: number;
  cache_read_input_tokens?: number;
  cache_creation_input_tokens?: number;
  cache_creation?: { ephemeral_1h_input_tokens?: number } | null;
}

const DELTA_FIELDS = new Map<unknown, string>([
  ["text_delta", "text"],
  ["thinking_delta", "thinking"],
  ["input_json_delta", "partial_json"],
]);

export const anthropicMessages: ApiFormatAdapter = {
  path: /^\/v1\/messages$/,
  url: (baseUrl) => `${baseUrl.replace(/\/v1$/, "")}/v1/messages`,
  keyHeader: "x-api-key",
  forwardedHeaders: ["anthropic-version", "anthropic-beta"],
  // With `fallbacks`, a different model could take the call at a different price.
  pinModel: (_body, { name }) => ({ model: name, models: undefined, fallbacks: undefined }),
  adaptToFallback,
  fitHistory,
  dropReasoning,
  isPreamble: ({ type }) => type === "message_start" || type === "ping",
  repairCalls: repairAnthropicCalls,
  findDelta({ delta }) {
    const holder = asFields(delta);
    const field = DELTA_FIELDS.get(holder.type);
    return field ? { holder, field } : undefined;
  },
  toolsOff: { tool_choice: { type: "none" } },
  parseUsage({ usage, message }: { usage?: Counts; message?: { usage?: Counts } }) {
    const counts = usage ?? message?.usage;
    return {
      input: counts?.input_tokens,
      output: counts?.output_tokens,
      cacheRead: counts?.cache_read_input_tokens,
      cacheWrite: counts?.cache_creation_input_tokens,
      hourCacheWrite: counts?.cache_creation?.ephemeral_1h_input_tokens,
      billedUsd: billedUsd(counts),
    };
  },
  lastEvent: /"type":\s*"message_stop"/,
  error: (message) => ({ type: "error", error: { type: "api_error", message } }),
};
