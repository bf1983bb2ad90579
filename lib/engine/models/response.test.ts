import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { addSecret } from "#platform/record/mask.ts";
import { API_FORMAT_ADAPTERS } from "./formats/api-formats.ts";
import { openResponse } from "./response.ts";

const streamOf = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");

/** Opens a response that arrives three bytes at a time, so that lines and characters are split. */
function open(wire, body, type = "text/event-stream") {
  const bytes = Buffer.from(body);
  const chunks = Array.from({ length: Math.ceil(bytes.length / 3) }, (_, at) => bytes.subarray(at * 3, at * 3 + 3));
  const stream = Readable.from(type.includes("json") ? [Buffer.from("\n "), bytes] : chunks);
  return openResponse(API_FORMAT_ADAPTERS[wire], { status: 200, headers: { "content-type": type }, stream });
}

async function passed(wire, events) {
  const body = await text((await open(wire, streamOf(events))).chunks);
  return body.match(/(?<=^data: )[^\n]*/gm).map((data) => JSON.parse(data));
}

const piece = (index, id, name, input) => ({
  choices: [{ delta: { tool_calls: [{ index, id, function: { name, arguments: input } }] } }],
});

test("a tidy stream passes byte for byte", async () => {
  const events = [{ choices: [{ delta: { content: "An error: é😀" } }], error: null }, piece(0, "a", "read", "{}")];
  const body = `: hello\r\n\r\n${streamOf(events).replaceAll(",", ", ")}data: [DONE]`;
  expect(await text((await open("openai-chat", body)).chunks)).toBe(body);
});

const [ONE, TWO] = ['{"n":1}', '{"n":2}'];
const none = undefined;

test.each([
  ["no ids", [piece(0, none, "read", ONE), piece(1, none, "read", TWO)]],
  ["one id for both", [piece(0, "a", "read", ONE), piece(1, "a", "read", ""), piece(1, "a", none, TWO)]],
  ["one index for both", [piece(0, "a", "read", ONE), piece(0, "b", "read", ""), piece(0, none, none, TWO)]],
  ["neither ids nor indexes", [piece(none, none, "read", ONE), piece(none, "", "read", TWO)]],
  ["a new id in each piece", [piece(0, "a", "read", '{"n"'), piece(1, "b", "read", TWO), piece(0, "c", "read", ":1}")]],
  ["a call that is sent again", [piece(0, "a", "read", ONE), piece(0, "a", "read", ONE), piece(1, "b", "read", TWO)]],
])("two chat calls with %s arrive as two calls", async (_, events) => {
  const pieces = (await passed("openai-chat", events)).flatMap(({ choices }) => choices[0].delta.tool_calls);
  const calls = Object.values(Object.groupBy(pieces, ({ index }) => index));
  expect(calls.map((call) => call.map((each) => each.function.arguments).join(""))).toEqual([ONE, TWO]);
  expect(new Set(pieces.flatMap(({ id }) => id || []))).toEqual(new Set(calls.map(([first]) => first.id)));
  expect(calls[0][0].id).not.toBe(calls[1][0].id);
});

test("a call is repaired even if its arguments hold a Unicode line separator", async () => {
  const input = '{"text":"a\u2028b"}';
  const [, second] = await passed("openai-chat", [piece(0, "a", "read", ONE), piece(0, "b", "write", input)]);
  expect(second).toEqual(piece(1, "b", "write", input));
});

test("an error that quotes a credential after the answer has begun is masked", async () => {
  addSecret("cloud-token-4471");
  const events = [{ choices: [{ delta: { content: "Hi" } }] }, { error: { message: "cloud-token-4471 expired" } }];
  expect((await passed("openai-chat", events))[1].error.message).toBe("[secret] expired");
});

test("a Responses call keeps its new id in every event", async () => {
  const item = { type: "function_call", call_id: "a" };
  const events = [0, 1, 1].map((output_index) => ({ type: "response.output_item.added", output_index, item }));
  const [first, second, done, { response }] = await passed("openai-responses", [
    ...events,
    { type: "response.completed", response: { output: [item, item] } },
  ]);
  expect(second.item.call_id).not.toBe("a");
  expect([first.item, done.item]).toEqual([item, second.item]);
  expect(response.output).toEqual([item, second.item]);
});

test.each([
  ["openai-chat", `: PROCESSING\n\n${streamOf([{ error: { code: 502, message: "Down" } }])}`, 502],
  ["openai-chat", 'error: {"code":500,"message":"Context size has been exceeded."}\n\n', 400],
  ["openai-responses", streamOf([{ type: "error", code: "rate_limit_exceeded", message: "Wait" }]), 429],
  ["openai-responses", streamOf([{ type: "response.failed", response: { error: { code: "server_error" } } }]), 500],
  [
    "anthropic-messages",
    streamOf([{ type: "ping" }, { type: "error", error: { type: "invalid_request_error" } }]),
    400,
  ],
])("an error that opens a stream of %s is a failure: %j", async (wire, body, status) => {
  expect(await open(wire, body)).toMatchObject({ status, error: expect.any(String) });
});

test("an error in plain JSON with status 200 is a failure", async () => {
  const body = JSON.stringify({ error: { code: 503, message: "Down" } });
  expect(await open("openai-chat", body, "application/json")).toMatchObject({ status: 503 });
});

test("a window that fills after the answer has begun is reworded in the stream", async () => {
  const error = { code: 500, message: "Context size has been exceeded." };
  const [, last] = await passed("openai-chat", [{ choices: [{ delta: { content: "So" } }] }, { error }]);
  expect(last.error.message).toContain("prompt is too long");
});
