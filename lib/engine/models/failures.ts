import type { Wire } from "./wires/wire.ts";

/** A provider's answer that is not a success. */
export interface Failure {
  status: number;
  headers: Record<string, string>;
  error: string;
}

/**
 * Google and xAI answer 400 to a bad key, and Google and Bedrock 403.
 * Each must start a string of the answer's own, as an error can quote the conversation.
 */
const BAD_KEY =
  /(?<!\\)"(API_KEY_INVALID|(Incorrect|Invalid) API key|Your API key was reported as leaked|Authentication failed: Please make sure your API Key|Bearer Token has expired)/i;

/** The harnesses read these words as an account that has run out, and do not try again. */
const SOUNDS_FINAL = /billing|quota.?exceeded|usage limit/i;
const MAX_PASSING_SECONDS = 15 * 60;

export const rejectsKey = ({ status, error }: Failure): boolean =>
  status === 401 || ((status === 400 || status === 403) && BAD_KEY.test(error));

/** Whether another model, or a later try, may do better. */
export const mayPass = ({ status }: Pick<Failure, "status">): boolean =>
  status === 408 || status === 429 || status >= 500;

/** Puts the wait where harnesses look for it. Google and Groq word a limit of seconds as a matter of billing, so that is reworded. */
export function forHarness(wire: Wire, host: string, failure: Failure): Failure {
  const { status, error } = failure;
  const seconds = Math.ceil(Number(failure.headers["retry-after"] ?? wire.waitIn?.(error)));
  if (!Number.isFinite(seconds)) return failure;
  const headers = { "retry-after": String(seconds), ...failure.headers };
  if (status !== 429 || seconds > MAX_PASSING_SECONDS || !SOUNDS_FINAL.test(error)) return { status, headers, error };
  const message = `The rate limit of ${host} is reached. It asks for a wait of ${seconds} s.`;
  return {
    status,
    headers: { ...headers, "content-type": "application/json" },
    error: JSON.stringify(wire.error(message, status)),
  };
}

/** An SDK's error with the provider's JSON cut down to its message. Google's holds that JSON inside its own. */
export function inWords(text: string): string {
  const start = text.indexOf("{");
  try {
    const body = JSON.parse(text.slice(start));
    const { message, metadata } = body.error ?? body;
    // OpenRouter's own message only says that its provider failed.
    const said = metadata?.raw ?? message;
    return start >= 0 && typeof said === "string" && said ? text.slice(0, start) + inWords(said) : text;
  } catch {
    return text;
  }
}
