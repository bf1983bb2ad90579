import * as fc from "fast-check";
import { expect, test } from "vitest";
import { estimateCost } from "./estimate.ts";
import { API_FORMAT_ADAPTERS } from "./formats/api-formats.ts";
import { openMeter } from "./meter.ts";
import { findModel } from "./providers.ts";

const price = { input: 3, cacheRead: 0.3, cacheWrite: 3.75, output: 15 };
const streamOf = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");

function metered(wire, ...chunks) {
  const meter = openMeter(
    { card: { wire, context: 128_000, maxOutput: 16_000 }, price },
    200,
    "text/event-stream; charset=utf-8",
  );
  for (const chunk of chunks) meter.feed(Buffer.from(chunk));
  return meter.read(true);
}

const stop = { choices: [{ delta: { content: "é😀" }, finish_reason: "stop" }] };
const chat = { prompt_tokens: 2010, completion_tokens: 50 };
const cached = { ...chat, prompt_tokens_details: { cached_tokens: 2000 } };
const start = (usage) => ({ type: "message_start", message: { usage } });
const opened = start({ input_tokens: 10, cache_read_input_tokens: 2000, output_tokens: 1 });
const response = { input_tokens: 2010, input_tokens_details: { cached_tokens: 2000 }, total_tokens: 2060 };
const gemini = { promptTokenCount: 2010, cachedContentTokenCount: 2000, candidatesTokenCount: 20 };

const DIALECTS = [
  [
    "Anthropic",
    "anthropic-messages",
    [opened, { usage: { input_tokens: null, output_tokens: 50 } }, { type: "message_stop" }],
  ],
  [
    "OpenAI",
    "openai-chat",
    [
      { ...stop, usage: null },
      { choices: [], usage: cached },
    ],
  ],
  ["DeepSeek", "openai-chat", [{ ...stop, usage: { ...chat, prompt_cache_hit_tokens: 2000 } }]],
  ["Mistral", "openai-chat", [{ ...stop, usage: { ...chat, num_cached_tokens: 2000 } }]],
  ["Moonshot", "openai-chat", [{ choices: [{ finish_reason: "stop", usage: { ...chat, cached_tokens: 2000 } }] }]],
  ["Groq", "openai-chat", [{ ...stop, x_groq: { usage: cached } }]],
  ["xAI", "openai-chat", [{ ...stop, usage: { ...cached, completion_tokens: 5, total_tokens: 2060 } }]],
  [
    "xAI",
    "openai-responses",
    [{ sequence_number: 9, type: "response.completed", response: { usage: { ...response, output_tokens: 5 } } }],
  ],
  [
    "Google",
    "google",
    [
      { usageMetadata: { promptTokenCount: 2010 } },
      { candidates: [{ finishReason: "STOP" }], usageMetadata: { ...gemini, thoughtsTokenCount: 30 } },
    ],
  ],
];

test.each(DIALECTS)("%s's counts on %s are read, however the stream is cut up", async (_name, wire, events) => {
  const property = fc.property(fc.nat(), fc.constantFrom("\n", "\r\n"), fc.boolean(), (at, lineEnd, trims) => {
    const text = `: waiting\n\n${streamOf(events)}`.replaceAll("\n", lineEnd);
    const bytes = Buffer.from(trims ? text.trimEnd() : text);
    expect(metered(wire, bytes.subarray(0, at % bytes.length), bytes.subarray(at % bytes.length))).toEqual({
      usage: { input: 10, cacheRead: 2000, cacheWrite: 0, output: 50 },
      costUsd: expect.closeTo(0.00138, 8),
    });
  });
  await fc.assert(property, { seed: 5, numRuns: 50 });
});

test.each([
  ["anthropic-messages", [opened, { type: "error", error: { type: "overloaded_error" } }]],
  ["anthropic-messages", [opened, { delta: { text: '{"type":"message_stop"}' } }]],
  ["openai-chat", [{ error: { code: 502 }, choices: [{ finish_reason: "error" }] }]],
  ["openai-responses", [{ type: "response.failed", response: { usage: null } }]],
  ["google", [{ usageMetadata: gemini }, { error: { code: 503 } }]],
])("a stream on %s that ends before its response is complete is partial", (wire, events) => {
  expect(metered(wire, streamOf(events))).toMatchObject({ partial: true, costUsd: expect.any(Number) });
});

test("a response with no counts is estimated from its text, only for the limits", () => {
  const events = [{ choices: [{ delta: { content: "word".repeat(1000) }, finish_reason: "stop" }] }];
  expect(metered("openai-chat", streamOf(events))).toMatchObject({
    usage: { output: 0 },
    costUsd: null,
    estimate: { usd: 0.015, price: "own" },
  });
});

test.each(["anthropic/claude-next", "openrouter/openrouter/auto"])(
  "%s counts as its provider's dearest model",
  (id) => {
    const usage = { input: 0, output: 1e6, cacheRead: 0, cacheWrite: 0 };
    const { usd, price } = estimateCost(findModel({ providers: {} }, id), usage);
    expect(price).toBe("highest");
    expect(usd).toBeGreaterThanOrEqual(50);
  },
);

test("the cost is what OpenRouter billed, plus what the user's own key paid", () => {
  const cost = (charge) => metered("openai-chat", streamOf([{ ...stop, usage: { ...cached, ...charge } }])).costUsd;
  expect(cost({ cost: 0.5, is_byok: false })).toBe(0.5);
  expect(cost({ cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 2 } })).toBe(2.25);
  expect(cost({ cost: 0.25, is_byok: true })).toBeCloseTo(0.00138, 8);
  expect(cost({ cost: 7 })).toBeCloseTo(0.00138, 8);
});

test("a cache entry that lasts an hour costs twice the input", () => {
  const usage = { cache_creation_input_tokens: 3e6, cache_creation: { ephemeral_1h_input_tokens: 1e6 } };
  expect(metered("anthropic-messages", streamOf([start(usage)])).costUsd).toBe(2 * 3.75 + 6);
});

test("cached tokens that the catalog has no rate for are not free", () => {
  const { input, cacheWrite } = findModel({ providers: {} }, "vercel/zai/glm-5.3").price;
  expect([input > 0, cacheWrite]).toEqual([true, input]);
});

test("whatever a provider sends as a count, the record gets whole numbers and no negative cost", async () => {
  const value = fc.oneof(fc.nat(5000), fc.integer(), fc.double(), fc.jsonValue({ maxDepth: 1 }));
  const names = [...Object.keys({ ...cached, ...response, ...gemini, ...opened.message.usage }), "cost", "is_byok"];
  const counts = fc.dictionary(fc.constantFrom(...names), value);
  const event = fc.dictionary(fc.constantFrom("usage", "usageMetadata", "choices"), fc.oneof(counts, value));
  const property = fc.property(
    fc.constantFrom(...Object.keys(API_FORMAT_ADAPTERS)),
    fc.array(event),
    (wire, events) => {
      const { usage, costUsd } = metered(wire, streamOf(events));
      return (
        Object.values(usage).every((count) => Number.isInteger(count) && count >= 0 && count < 2 ** 31) && costUsd >= 0
      );
    },
  );
  await fc.assert(property, { seed: 5, numRuns: 300 });
});
