import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseEnvFile } from "./env-file.ts";

const parse = (text) => parseEnvFile(text, ".env.local");

test.each([
  ["A= \nB=2", { A: "", B: "2" }],
  ["A= # none yet\n  # B=1\nB=2 # two", { A: "", B: "2" }],
  ["A=1\u00a0 # one", { A: "1" }],
  ["export\tA\u00a0=\u00a01", { A: "1" }],
  ['A="p#x" # ours\nB=a=b==', { A: "p#x", B: "a=b==" }],
  ['A="one\n# two\nC=3"\nB=\'it"s\'', { A: "one\n# two\nC=3", B: 'it"s' }],
  ['A="one\\ntwo"\nB=-----BEGIN KEY-----\\nabc', { A: "one\ntwo", B: "-----BEGIN KEY-----\\nabc" }],
])("%j is read", (text, variables) => {
  expect(parse(text)).toEqual(variables);
});

test.each([
  ["A=1\n\nB: hush", ":3: expected NAME=value"],
  ["set A=hush", ":1: expected NAME=value"],
  ['A="1\n2"\nhush', ":3: expected NAME=value"],
  ["A=postgres://u:hush#1@db/x", ":1: A: a # would cut its value short"],
  ['A="1\nB=hush\nC="3"', ":1: A: text follows its closing quote"],
  ['A="hush\nB=2', ":1: A: its quote is not closed"],
  ["A=“hush”", ":1: A: its quotes are curly"],
  ["A=-----BEGIN KEY-----\nhush\n-----END KEY-----", ":1: A: a value of several lines needs quotes"],
])("%j is rejected without quoting the value", (text, message) => {
  expect(() => parse(text)).toThrow(`.env.local${message}`);
  expect(() => parse(text)).not.toThrow("hush");
});

test("however a file is spaced, each name gets its own value", async () => {
  const space = fc.constantFrom("", " ", "\t ", "\u00a0");
  const entry = fc.tuple(
    fc.stringMatching(/^[\w=:/+-]{0,8}$/),
    fc.constantFrom("", '"', "'"),
    space,
    space,
    fc.constantFrom("", " # it's", "\n"),
  );
  await fc.assert(
    fc.property(fc.array(entry), (entries) => {
      const lines = entries.map(
        ([value, quote, a, b, end], n) => `${a}K${n}${b}=${a}${quote}${value}${quote}${b}${end}`,
      );
      expect(parse(lines.join("\n"))).toEqual(Object.fromEntries(entries.map(([value], n) => [`K${n}`, value])));
    }),
    { seed: 1 },
  );
});
