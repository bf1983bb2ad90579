import { expect, test } from "vitest";
import { adaptFailureForHarness, extractErrorMessage, isKeyRejection } from "./failures.ts";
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
