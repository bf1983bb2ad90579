import { asFields } from "#core/fields.ts";
import type { ApiFormatAdapter } from "./formats/api-format.ts";

/** An error response from a provider. */
export interface ProviderFailure {
  status: number;
  headers: Record<string, string>;
  error: string;
}

/**
 * Google and xAI return 400 for a bad key, and Google and Bedrock 403. The phrase must start one of the response's own
 * JSON strings, because an error can quote the conversation.
 */
const BAD_KEY =
  /(?<!\\)"(API_KEY_INVALID|(Incorrect|Invalid) API key|Your API key was reported as leaked|Authentication failed: Please make sure your API Key|Bearer Token has expired)/i;

/** The harnesses take these phrases to mean that the account has run out, and do not retry. */
const SOUNDS_FINAL = /billing|quota.?exceeded|usage limit/i;
const MAX_TRANSIENT_SECONDS = 15 * 60;

const MAX_QUOTED_CHARACTERS = 600;
const JSON_HEADERS = { "content-type": "application/json" };

const UNVERIFIED_REASONING =
  /invalid .?(signature|data).? in .?(redacted_)?thinking|thinking\.signature|thought.?signature|encrypted.content|required '?reasoning'? item/i;

/** Servers word a full window in many ways, so these match the parts of such a sentence, in either order. */
const OVERFLOW = [
  /context.?(window|length|size|limit).{0,80}(exceed|overflow|too (long|large|small)|is full|reached|(is|of) only)/i,
  /(exceed|overflow|too (long|large|many)|(long|larg|great)er than|not fit|beyond|out of).{0,80}context.?(window|length|size|limit|space)/i,
  /context (is full|overflow)|(maximum|max).(context|prompt|input|sequence|model).len/i,
  /\b(prompt|input|conversation|messages)( length)? (is |are |was )?too (long|large)/i,
  /(prompt|input|total|message).?(tokens?|length).{0,60}exceed|`inputs`.{0,40}must (be <=|have less)/i,
  /exceed.{0,40}\bn_ctx\b|\bn_keep\b.{0,20}>= n_ctx/i,
];
const OVERFLOW_CODE = /(?<!\\)"(context_length_exceeded|exceed_context_size_error|model_context_window_exceeded)"/;
const NOT_OVERFLOW = /rate.?limit|per (minute|hour|day)|quota|throttl|context deadline/i;

const EVENT_STATUSES: [kind: RegExp, status: number][] = [
  [/overloaded/, 529],
  [/rate_limit|too_many_requests|insufficient_quota/, 429],
  [/authentication|invalid_api_key/, 401],
  [/billing/, 402],
  [/permission/, 403],
  [/not_found/, 404],
  [/too_large/, 413],
  [/invalid|policy|content_filter/, 400],
];

export const isKeyRejection = ({ status, error }: ProviderFailure): boolean =>
  status === 401 || ((status === 400 || status === 403) && BAD_KEY.test(error));

/** Returns the provider's own words in a failure, on one line. */
export function providerWords({ error }: ProviderFailure): string {
  return extractErrorMessage(error).replace(/\s+/g, " ").trim().slice(0, MAX_QUOTED_CHARACTERS);
}

/** Whether the provider, or a gateway before it, does not know `thinking.block_binding` or its beta. */
export const isBindingRefusal = (failure: ProviderFailure): boolean =>
  failure.status === 400 &&
  !isReasoningRefusal(failure) &&
  /block_binding|thinking-binding-controls|invalid beta flag/.test(providerWords(failure));

/** Whether the provider cannot verify earlier reasoning, because its context has changed or another model wrote it. */
export const isReasoningRefusal = (failure: ProviderFailure): boolean =>
  failure.status === 400 && UNVERIFIED_REASONING.test(providerWords(failure));

/** Whether the request does not fit in the model's context window. */
function isOverflow(failure: ProviderFailure): boolean {
  const words = providerWords(failure);
  if ([401, 402, 403, 429].includes(failure.status) || NOT_OVERFLOW.test(words)) return false;
  return OVERFLOW_CODE.test(failure.error) || OVERFLOW.some((pattern) => pattern.test(words));
}

/** Words a full context window in the one way that makes every harness compact, instead of retrying or failing. */
export function rewordOverflow(failure: ProviderFailure): ProviderFailure {
  if (!isOverflow(failure)) return failure;
  const message = `The prompt is too long for the model's context window: ${providerWords(failure)}`;
  const error = { type: "invalid_request_error", code: "context_length_exceeded", message };
  return { status: 400, headers: JSON_HEADERS, error: JSON.stringify({ type: "error", error }) };
}

/** Returns the failure that a streamed event reports, if any, with the status that it would have had as a response. */
export function failureInEvent(event: Record<string, unknown>): ProviderFailure | undefined {
  const given = event.error || asFields(event.response).error || (event.type === "error" && event);
  if (!given) return undefined;
  const error = typeof given === "string" ? { message: given } : asFields(given);
  if (!error.message && !error.code && !error.type) return undefined;
  const stated = [error.code, error.status].map(Number).find((code) => code >= 400 && code < 600);
  const status = stated ?? EVENT_STATUSES.find(([kind]) => kind.test(`${error.type} ${error.code}`))?.[1] ?? 500;
  return { status, headers: JSON_HEADERS, error: JSON.stringify({ type: "error", error }) };
}

/** Whether a fallback model or a later retry might succeed. */
export const isTransientFailure = ({ status }: Pick<ProviderFailure, "status">): boolean =>
  status === 408 || status === 429 || status >= 500;

/**
 * Puts the retry delay in the header that harnesses read. Google and Groq describe short rate limits as billing
 * problems, so those messages are reworded to keep the harness retrying.
 */
export function adaptFailureForHarness(
  wire: ApiFormatAdapter,
  host: string,
  failure: ProviderFailure,
): ProviderFailure {
  const { status, error } = failure;
  const seconds = Math.ceil(Number(failure.headers["retry-after"] ?? wire.parseRetryDelay?.(error)));
  if (!Number.isFinite(seconds)) return failure;
  const headers = { "retry-after": String(seconds), ...failure.headers };
  if (status !== 429 || seconds > MAX_TRANSIENT_SECONDS || !SOUNDS_FINAL.test(error)) return { status, headers, error };
  const message = `The rate limit of ${host} is reached. It asks for a wait of ${seconds} s.`;
  return {
    status,
    headers: { ...headers, ...JSON_HEADERS },
    error: JSON.stringify(wire.error(message, status)),
  };
}

/** Replaces the provider's JSON in an SDK error with just its message. Google's SDK nests that JSON inside its own. */
export function extractErrorMessage(text: string): string {
  const start = text.indexOf("{");
  try {
    const body = JSON.parse(text.slice(start));
    const { message, Message, detail: described, metadata } = body.error ?? body;
    // OpenRouter's own message only says that its provider failed.
    const detail = metadata?.raw ?? message ?? Message ?? described ?? body.error;
    return start >= 0 && typeof detail === "string" && detail
      ? text.slice(0, start) + extractErrorMessage(detail)
      : text;
  } catch {
    return text;
  }
}
