import { expect, test } from "vitest";
import { z } from "zod";
import { toPlain } from "#core/text.ts";
import { parseArguments } from "./arguments.ts";
import { helpFor } from "./help.ts";
import { splitWords } from "./words.ts";

const sample = {
  name: "things.set",
  summary: "Set a thing",
  positional: ["scope", "text"],
  input: z.strictObject({
    scope: z.enum(["me", "all"]),
    text: z.string().optional(),
    harness: z.record(z.string(), z.string()).optional(),
    maxRows: z.int().default(6).describe("How many"),
    loud: z.boolean().optional(),
    kinds: z.array(z.enum(["a", "b"])).optional(),
  }),
};

const parse = (line) => parseArguments(sample, splitWords(line));

test.each([
  ["me --harness.coding opencode", { harness: { coding: "opencode" } }],
  ["me\u00a0—harness.coding “opencode”", { harness: { coding: "opencode" } }],
  ["me –harness.coding=‘open code’", { harness: { coding: "open code" } }],
  ["--max-rows 3 me", { maxRows: 3 }],
  ["me --maxRows 20.000", { maxRows: "20.000" }],
  ["me --no-loud", { loud: false }],
  ["me --loud=constructor", { loud: "constructor" }],
  ["me --loud no thanks", { loud: true, text: "no thanks" }],
  ["me hello --loud off", { loud: false, text: "hello" }],
  ['me --kinds "a, b" --kinds a', { kinds: ["a", "b", "a"] }],
  ["me don't stop — ever", { text: "don't stop — ever" }],
  ['me Say "very well" twice --loud', { text: 'Say "very well" twice', loud: true }],
  ['me "Say "hi" first"', { text: '"Say "hi" first"' }],
  ["me\nRules:\n- one\n  - two", { text: "Rules:\n- one\n  - two" }],
  ['me "two words"', { text: "two words" }],
  ["me -- --loud", { text: "--loud" }],
])("%s", (line, input) => {
  expect(parse(line)).toEqual({ scope: "me", ...input });
});

test.each([
  ["me --maxRow 3", "did you mean --maxRows?"],
  ["me --harness opencode", "as in --harness.<name>"],
  ["me --harness.coding --loud", "--harness.coding needs a value"],
  ["me --harness.__proto__ x", "Unknown option"],
  ['me "unclosed', "A quote is not closed"],
])("%s is refused", (line, message) => {
  expect(() => parse(line)).toThrow(message);
});

test("help gives a command's words and defaults, and the nearest command for a typo", () => {
  const help = toPlain(helpFor([sample], ["things", "set"]));
  expect(help).toContain("things set <scope> [<text>]: Set a thing\n  <scope>: One of me, all");
  expect(help).toContain("--maxRows <value>: How many. Default: 6");
  expect(() => helpFor([sample], ["thigns", "set"])).toThrow("did you mean things set?");
});
