import { expect, test } from "vitest";
import { adaptFailureForHarness, extractErrorMessage, isKeyRejection, rewordOverflow } from "./failures.ts";
import { API_FORMAT_ADAPTERS } from "./formats/api-formats.ts";

const failure = (status, error, headers = {}) => ({ status, headers, error: JSON.stringify({ error }, null, 2) });

const quota = (quotaId, limit) =>
  failure(429, {
    message: `Check your plan and billing details. Quota exceeded for metric: requests, limit: ${limit}`,
    details: [{ violations: [{ quotaId }] }, { retryDelay: "26.2s" }],
  });

test("a short rate limit is reworded so that harnesses retry, with its delay in the header", () => {
  const groq = failure(429, { message: "Upgrade at /settings/billing" }, { "retry-after": "27" });
  for (const [wire, given] of [
    ["google", quota("RequestsPerMinute", 10)],
    ["openai-chat", groq],
  ]) {
    const { headers, error } = adaptFailureForHarness(API_FORMAT_ADAPTERS[wire], "a.test", given);
    expect(headers["retry-after"]).toBe("27");
    expect(JSON.parse(error).error.message).toBe("The rate limit of a.test is reached. It asks for a wait of 27 s.");
  }
});

test.each([
  ["spent for the day", quota("RequestsPerDayPerProject", 250)],
  ["not in the plan", quota("RequestsPerMinute", 0)],
  ["hours away", failure(429, { message: "Usage limit" }, { "retry-after": "18000" })],
  ["given no wait", failure(429, { code: "insufficient_quota", message: "Check your billing" })],
])("a quota that is %s keeps the provider's message", (_name, given) => {
  expect(adaptFailureForHarness(API_FORMAT_ADAPTERS.google, "a.test", given)).toEqual(given);
});

test.each([
  [401, "Who are you?", true],
  [400, { details: [{ reason: "API_KEY_INVALID" }] }, true],
  [400, "Incorrect API key provided: xa***", true],
  [403, { message: "Your API key was reported as leaked." }, true],
  [403, { Message: "Authentication failed: Please make sure your API Key is valid." }, true],
  [403, { message: "This model is not offered in your region." }, false],
  [400, { failed_generation: 'throw new Error("API_KEY_INVALID")' }, false],
])("a %i with %j rejects the key: %s", (status, error, wanted) => {
  expect(isKeyRejection(failure(status, error))).toBe(wanted);
});

test.each([
  ['400 {"type":"error","error":{"type":"invalid_request_error","message":"No {x}."}}', "400 No {x}."],
  [JSON.stringify({ error: { message: JSON.stringify({ error: { message: "No model." } }) } }), "No model."],
  ['400: {"message":"Provider returned error","metadata":{"raw":"Too long."}}', "400: Too long."],
  ['422 {"message":{"detail":[]}}', '422 {"message":{"detail":[]}}'],
  ["Cut off at 7", "Cut off at 7"],
])("%s is shown as %s", (text, wanted) => expect(extractErrorMessage(text)).toBe(wanted));

test.each([
  [500, "Context size has been exceeded."],
  [400, "the request exceeds the available context size, try increasing it"],
  [400, "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens."],
  [400, "The decoder prompt (length 9000) is longer than the maximum model length of 8192."],
  [
    400,
    "Trying to keep the first 9000 tokens when context the overflows. However, the model is loaded with context length of only 4096 tokens.",
  ],
  [400, "Cannot truncate prompt with n_keep (9000) >= n_ctx (4096)"],
  [422, "Input validation error: `inputs` must have less than 4096 tokens. Given: 9000"],
  [400, "input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000"],
  [400, "Input tokens exceed the configured limit of 272000 tokens."],
  [503, "Your conversation does not fit in the context window"],
  [400, "Input is too long."],
])("a %i that says %j is a full context window", (status, message) => {
  const reworded = rewordOverflow(failure(status, { message }));
  expect(reworded.status).toBe(400);
  expect(extractErrorMessage(reworded.error)).toBe(`The prompt is too long for the model's context window: ${message}`);
});

test.each([
  [500, { message: "context deadline exceeded" }],
  [429, { message: "Input tokens exceed your limit." }],
  [413, { message: "Request too large: input tokens per minute exceeded." }],
  [400, { message: "max_tokens is too large: 64000. This model supports at most 16384 completion tokens." }],
  [400, { message: "Invalid 'tools[0].function.name': string too long." }],
  [400, { message: "Failed to call a function.", failed_generation: 'if (code === "context_length_exceeded")' }],
])("a %i with %j is not a full context window", (status, error) => {
  expect(rewordOverflow(failure(status, error))).toEqual(failure(status, error));
});
