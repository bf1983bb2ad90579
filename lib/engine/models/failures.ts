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

export const isKeyRejection = ({ status, error }: ProviderFailure): boolean =>
  status === 401 || ((status === 400 || status === 403) && BAD_KEY.test(error));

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
    headers: { ...headers, "content-type": "application/json" },
    error: JSON.stringify(wire.error(message, status)),
  };
}

/** Replaces the provider's JSON in an SDK error with just its message. Google's SDK nests that JSON inside its own. */
export function extractErrorMessage(text: string): string {
  const start = text.indexOf("{");
  try {
    const body = JSON.parse(text.slice(start));
    const { message, metadata } = body.error ?? body;
    // OpenRouter's own message only says that its provider failed.
    const detail = metadata?.raw ?? message;
    return start >= 0 && typeof detail === "string" && detail
      ? text.slice(0, start) + extractErrorMessage(detail)
      : text;
  } catch {
    return text;
  }
}
