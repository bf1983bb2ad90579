import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseRequest } from "./parse-request.ts";

const long = (index) => `é😀 ${index} ,{"role": ]}`.repeat(1000);
const message = (index) => ({ role: "user", content: [{ type: "text", text: long(index) }] });
const call = (index) => ({ type: "function_call", arguments: long(index) });
const bytesOf = (body) => Buffer.from(JSON.stringify(body));
const history = (length, item = message) => Array.from({ length }, (_, index) => item(index));

test.each([
  ["messages", message],
  ["contents", message],
  ["input", call],
])("a conversation's earlier %s are parsed once", (list, item) => {
  const conversation = {};
  const bodies = [10, 12, 12, 20].map((length) => ({ model: "m", [list]: history(length, item), tools: [{ length }] }));
  const parsed = bodies.map((body) => parseRequest(conversation, bytesOf(body)));
  expect(parsed).toEqual(bodies);
  expect(parsed[3][list][5]).toBe(parsed[0][list][5]);
});

test("a request is read as it would be alone, whatever came before it", () => {
  const nested = { role: "assistant", content: [{ input: { people: history(9, () => ({ role: "x" })) } }] };
  const texts = [
    { model: "a", messages: history(12) },
    { model: "b", messages: history(12) },
    { model: "b", messages: history(12).with(2, message(99)) },
    { model: "b", messages: history(6) },
    { model: "b", messages: [...history(12), nested] },
    { model: "b", messages: history(12), tools: history(9) },
    { model: "b", messages: history(12) },
  ].map((body) => JSON.stringify(body));
  const repeated = ['"model":"dear"', '"messages":[]'].map((field) => texts[6].replace(/}$/, `,${field}}`));
  const conversation = {};
  for (const text of [...texts, ...repeated])
    expect(parseRequest(conversation, Buffer.from(text))).toEqual(JSON.parse(text));
  expect(() => parseRequest(conversation, Buffer.from(texts[6].slice(0, -1)))).toThrow("The body is not JSON");
});

test("any series of requests is read as JSON.parse reads it", () => {
  const nested = fc.array(fc.record({ role: fc.jsonValue({ maxDepth: 1 }) }), { maxLength: 6 });
  const item = fc.record({ role: fc.string(), content: fc.oneof(nested, fc.jsonValue({ maxDepth: 2 })) });
  const step = fc.record({ dropped: fc.nat(6), added: fc.array(item, { maxLength: 8 }), tools: nested });
  const property = fc.property(fc.array(step, { minLength: 2, maxLength: 6 }), (steps) => {
    const conversation = {};
    let later = [];
    for (const { dropped, added, tools } of steps) {
      later = [...later.slice(0, Math.max(0, later.length - dropped)), ...added];
      const bytes = bytesOf({ model: "m", messages: [...history(5), ...later], tools });
      expect(JSON.stringify(parseRequest(conversation, bytes))).toBe(bytes.toString());
    }
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});
