import * as fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { toPlain } from "#core/text.ts";
import { takeLeadingWords } from "#engine/runs/leading-words.ts";
import { parseArguments } from "./arguments.ts";
import { helpFor } from "./help.ts";
import { splitWords } from "./split-words.ts";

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
  ['me "--loud"', { text: "--loud" }],
  ['me --text "--force"', { text: "--force" }],
  ["me run npm test -- src --loud", { text: "run npm test -- src", loud: true }],
  ["me one\n---\ntwo", { text: "one\n---\ntwo" }],
  ['me "tabs", not "spaces"', { text: '"tabs", not "spaces"' }],
  ['me Say "hi", then go --loud', { text: 'Say "hi", then go', loud: true }],
  ['me the "fast"-path', { text: 'the "fast"-path' }],
  ['me --text "Say "hi", then go"', { text: 'Say "hi", then go' }],
  ["me the '90s, at –5 degrees", { text: "the '90s, at –5 degrees" }],
  ["me never `git push --force now`.", { text: "never `git push --force now`." }],
  ["me --harness.coding `opencode`", { harness: { coding: "opencode" } }],
  ["me ```\nls\n```", { text: "```\nls\n```" }],
  ["me --no-loud true story", { loud: false, text: "true story" }],
])("%s", (line, input) => {
  expect(parse(line)).toEqual({ scope: "me", ...input });
});

test.each([
  ["me --maxRow 3", "did you mean --maxRows?"],
  ["me --harness opencode", "as in --harness.<name>"],
  ["me --harness.coding --loud", "--harness.coding needs a value"],
  ["me --harness.__proto__ x", "Unknown option"],
  ['me "unclosed', "A quote is not closed"],
  ["me --no-loud=true", "--no-loud takes no value"],
  ["me never push --force", "put the text in quotes"],
])("%s is refused", (line, message) => {
  expect(() => parse(line)).toThrow(message);
});

test("help gives a command's words and defaults, and the nearest command for a typo", () => {
  const help = toPlain(helpFor([sample], ["things", "set"]));
  expect(help).toContain("things set <scope> [<text>]: Set a thing\n  <scope>: One of me, all");
  expect(help).toContain("--maxRows <value>: How many. Default: 6");
  expect(() => helpFor([sample], ["thigns", "set"])).toThrow("did you mean things set?");
});

test("a command of very many words is refused", () => {
  expect(() => parse("me 'a ".repeat(60_000))).toThrow("up to 10,000 words");
  expect(() => parse(`me --kinds ${"a,".repeat(20_000)}`)).toThrow("up to 10,000 words");
});

const line = (...more) =>
  fc
    .array(fc.constantFrom(..."a|it's| | | |\n|\u00a0|\"|'|`|“|”|,|.|=|😀|\\|$&".split("|"), ...more), {
      maxLength: 25,
      size: "max",
    })
    .map((pieces) => pieces.join(""));

function unlessInvalid(work) {
  try {
    return work();
  } catch (error) {
    expect(error).toMatchObject({ name: "AppError", code: "invalid" });
  }
}

test("any line is an input or a clear error, and splitting loses none of it", async () => {
  const options = [
    "me",
    "--",
    "—",
    "--loud",
    "--no-loud",
    "--text",
    "--harness.",
    "--kinds",
    "constructor",
    "__proto__",
  ];
  await fc.assert(
    fc.property(line(...options), (text) => {
      const words = unlessInvalid(() => splitWords(text));
      if (words) expect(words.map(({ typed }) => typed).join("")).toBe(text.trim());
      unlessInvalid(() => parse(text));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("prose with no option in it arrives as it was typed", async () => {
  await fc.assert(
    fc.property(line(" -- ", " --- ", " — "), (text) => {
      const prose = `Say ${text} now`;
      const input = unlessInvalid(() => parse(`me ${prose}`));
      if (input) expect(input.text).toBe(prose);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each([
  [
    "Agent: review, effort:High in api: look — closely",
    { agent: "review", effort: "high", repo: "api", text: "look — closely" },
  ],
  ["in api: In short: fix it", { repo: "api", text: "In short: fix it" }],
  ["In date.ts:42 the offset is wrong", { text: "In date.ts:42 the offset is wrong" }],
  ["in https://example.test there is mode:auto", { text: "in https://example.test there is mode:auto" }],
])("the leading words of %j", (text, words) => {
  expect(takeLeadingWords(text)).toEqual(words);
});

test("a leading word that is given twice is refused, however often", () => {
  expect(() => takeLeadingWords("mode:auto ".repeat(30_000))).toThrow("mode: twice");
});
