import { asFields } from "#core/fields.ts";
import { type ApiFormatAdapter, type Body, billedUsd, type Charge, type DeltaPlace, splitInput } from "./api-format.ts";
import { itemsOf } from "./history.ts";
import {
  adaptChatToFallback,
  adaptResponsesToFallback,
  dropChatReasoning,
  dropResponsesReasoning,
  fitChatHistory,
  fitResponsesHistory,
} from "./openai-request.ts";
import { repairChatCalls, repairResponsesCalls } from "./stream-calls.ts";

interface CacheCounts {
  cached_tokens?: number;
  cache_write_tokens?: number;
}

interface ChatCounts extends CacheCounts, Charge {
  prompt_tokens?: number;
  completion_tokens?: number;
  total_tokens?: number;
  prompt_tokens_details?: CacheCounts | null;
  /** DeepSeek's and Mistral's names for the cached token count. */
  prompt_cache_hit_tokens?: number;
  num_cached_tokens?: number;
}

interface Counted {
  usage?: ChatCounts | null;
}

interface ResponseCounts extends Charge {
  input_tokens?: number;
  output_tokens?: number;
  total_tokens?: number;
  input_tokens_details?: CacheCounts | null;
}

/** xAI leaves reasoning out of the output, and counts it only in the total. */
const allOutput = (input = 0, output = 0, total = 0): number => Math.max(output, total - input);

/** Returns the one field that has a value, if there is only one. */
function onlyField(fields: Body): string | undefined {
  const [field, ...others] = Object.keys(fields).filter((name) => fields[name] && name !== "role");
  return others.length === 0 ? field : undefined;
}

function findChatDelta({ choices }: Body): DeltaPlace | undefined {
  const [choice, ...otherChoices] = itemsOf(choices);
  if (!choice || otherChoices.length > 0 || choice.finish_reason) return undefined;
  const delta = asFields(choice.delta);
  const field = onlyField(delta);
  if (field === "content" || field === "reasoning" || field === "reasoning_content") return { holder: delta, field };
  const [call, ...otherCalls] = field === "tool_calls" ? itemsOf(delta.tool_calls) : [];
  const holder = asFields(call?.function);
  return otherCalls.length === 0 && onlyField(holder) === "arguments" ? { holder, field: "arguments" } : undefined;
}

const RESPONSES_DELTA =
  /^response\.(output_text|reasoning_text|reasoning_summary_text|function_call_arguments)\.delta$/;

const shared = {
  keyHeader: "authorization",
  forwardedHeaders: [],
  toolsOff: { tool_choice: "none" },
  error: (message: string) => ({ error: { type: "api_error", message } }),
} as const;

export const openaiChat: ApiFormatAdapter = {
  ...shared,
  path: /^(\/v1)?\/chat\/completions$/,
  url: (baseUrl) => `${baseUrl}/chat/completions`,
  pinModel(body, { name, compat }) {
    // Gateways read `models` as a list to choose from.
    const pinned = { model: name, models: undefined };
    // Mistral reports usage without being asked, and refuses unknown fields.
    if (compat.supportsUsageInStreaming === false) return { ...pinned, stream_options: undefined };
    const hidesUsage = body.stream && !asFields(body.stream_options).include_usage;
    return hidesUsage ? { ...pinned, stream_options: { include_usage: true } } : pinned;
  },
  adaptToFallback: adaptChatToFallback,
  fitHistory: fitChatHistory,
  dropReasoning: dropChatReasoning,
  isPreamble: ({ choices }) =>
    itemsOf(choices).every(
      ({ delta, finish_reason: reason }) =>
        !reason && Object.entries(asFields(delta)).every(([field, value]) => field === "role" || !value),
    ),
  repairCalls: repairChatCalls,
  findDelta: findChatDelta,
  parseUsage(event: Counted & { choices?: Counted[]; x_groq?: Counted }) {
    // Moonshot streams its counts inside the last choice, and Groq in a field of its own.
    const usage = event.usage ?? event.choices?.[0]?.usage ?? event.x_groq?.usage;
    if (!usage) return {};
    const { prompt_tokens: prompt, prompt_tokens_details: details } = usage;
    const cached =
      details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.num_cached_tokens ?? usage.cached_tokens;
    return {
      ...splitInput(prompt, cached, details?.cache_write_tokens),
      output: allOutput(prompt, usage.completion_tokens, usage.total_tokens),
      billedUsd: billedUsd(usage),
    };
  },
  // Some servers send no [DONE], and OpenRouter sends one after an error too.
  lastEvent: /"finish_reason":\s*"(?!error"|")/,
};

export const openaiResponses: ApiFormatAdapter = {
  ...shared,
  path: /^(\/v1)?\/responses$/,
  url: (baseUrl) => `${baseUrl}/responses`,
  // A background response would be billed after this call has been metered.
  pinModel: (_body, { name }) => ({ model: name, models: undefined, background: undefined }),
  adaptToFallback: adaptResponsesToFallback,
  fitHistory: fitResponsesHistory,
  dropReasoning: dropResponsesReasoning,
  isPreamble: ({ type }) => /^(response\.(created|queued|in_progress)|keepalive)$/.test(String(type)),
  repairCalls: repairResponsesCalls,
  findDelta: (event) => (RESPONSES_DELTA.test(String(event.type)) ? { holder: event, field: "delta" } : undefined),
  parseUsage({ usage, response }: { usage?: ResponseCounts | null; response?: { usage?: ResponseCounts | null } }) {
    const counts = usage ?? response?.usage;
    if (!counts) return {};
    const details = counts.input_tokens_details;
    return {
      ...splitInput(counts.input_tokens, details?.cached_tokens, details?.cache_write_tokens),
      output: allOutput(counts.input_tokens, counts.output_tokens, counts.total_tokens),
      billedUsd: billedUsd(counts),
    };
  },
  lastEvent: /"type":\s*"response\.(completed|incomplete)"/,
};
