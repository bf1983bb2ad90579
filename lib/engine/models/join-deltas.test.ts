import { expect, onTestFinished, test, vi } from "vitest";
import { API_FORMAT_ADAPTERS } from "./formats/api-formats.ts";
import { joinDeltas } from "./join-deltas.ts";

const event = (data) => `event: some\ndata: ${JSON.stringify(data)}\n\n`;
const claude = (text, index = 0) => event({ type: "content_block_delta", index, delta: { type: "text_delta", text } });
const chat = (delta, more) => event({ choices: [{ index: 0, delta, ...more }] });
const input = (text, index = 0) => chat({ tool_calls: [{ index, function: { arguments: text } }] });
const responses = (delta, sequence_number) => event({ type: "response.output_text.delta", sequence_number, delta });

function open(wire) {
  const sent = [];
  const { add, flush } = joinDeltas(API_FORMAT_ADAPTERS[wire], (lines) => sent.push(String(lines)));
  return { sent, flush, add: (text) => add(Buffer.from(text)) };
}

function joined(wire, pieces) {
  const { sent, add, flush } = open(wire);
  pieces.forEach(add);
  flush();
  return sent.join("");
}

test.each([
  [
    "anthropic-messages",
    [claude('a"'), claude("\ud83d") + claude("\ude00"), claude("c", 1)],
    [claude('a"😀'), claude("c", 1)],
  ],
  ["openai-chat", [chat({ content: "a" }), chat({ content: "b" })], [chat({ content: "ab" })]],
  ["openai-chat", [input("{"), input("}"), input("{}", 1)], [input("{}"), input("{}", 1)]],
  ["openai-responses", [responses("a", 1), responses("b", 2)], [responses("ab", 1)]],
])("the deltas of one part are joined in %s", (wire, given, expected) => {
  expect(joined(wire, given)).toBe(expected.join(""));
});

test("events that carry anything more pass byte for byte", () => {
  const detailed = chat({ reasoning: "a", reasoning_details: [{ text: "a" }] });
  const pieces = [
    ": hello\r\n\r\n",
    ...[detailed, detailed, chat({ reasoning: "b" }), chat({ content: "c" })],
    chat({ content: "d" }, { finish_reason: "stop" }),
    ...["event: split\n", 'data: { "choices": [{ "delta": { "content": "e" } }] }\n', "\n", "data: [DONE]"],
  ];
  expect(joined("openai-chat", pieces)).toBe(pieces.join(""));
});

test("text is sent when the model pauses, and at once when its block ends", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const { sent, add } = open("anthropic-messages");
  add(claude("a"));
  vi.runAllTimers();
  const stop = event({ type: "content_block_stop" });
  add(claude("b"));
  add(stop);
  expect(sent).toEqual([claude("a"), claude("b") + stop]);
});
