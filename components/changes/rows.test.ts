import { createPatch } from "diff";
import { expect, test } from "vitest";
import { parseDiff } from "../ui/parse-diff.ts";
import { formatComments } from "./comments.ts";
import { changedWords, toBlocks, toPairs } from "./rows.ts";

const before = Array.from({ length: 100 }, (_, index) => `line ${index + 1}`);
const after = before.toSpliced(69, 1).toSpliced(9, 1, "new", "newer");
const [{ hunks }] = parseDiff(
  createPatch("f", `${before.join("\n")}\n`, `${after.join("\n")}\n`, "", "", { context: 3 }),
);
const shape = (blocks) => blocks.map((block) => (block.kind === "gap" ? `gap ${block.count}` : block.lines.length));

test("gaps open from their edges, and opened lines keep both of their numbers", () => {
  expect(shape(toBlocks(hunks))).toEqual(["gap 6", 9, "gap 53", 7, "gap undefined"]);
  expect(shape(toBlocks(hunks, after, { 1: 20 }))).toEqual(["gap 6", 29, "gap 13", 27, "gap 27"]);
  const [{ lines }, ...rest] = toBlocks(hunks, after, { 0: 99, 1: 99, 2: 99 });
  expect(rest).toEqual([]);
  for (const [side, text] of Object.entries({ before, after }))
    expect(lines.filter((line) => line[side]).map((line) => [line[side], line.text])).toEqual(
      text.map((line, index) => [index + 1, line]),
    );
});

test("a removed line faces the line that replaced it", () => {
  const lines = [..." --+ +"].map((sign) => ({ sign }));
  expect(toPairs(lines)).toEqual([
    [0, 0],
    [1, 3],
    [2, undefined],
    [4, 4],
    [undefined, 5],
  ]);
});

test("changed words are marked, unless the lines have little in common", () => {
  expect(changedWords("return a - b;", "return a + b;")).toEqual([[[9, 10]], [[9, 10]]]);
  expect(changedWords("it does not throw", "it may well throw")).toEqual([[[3, 11]], [[3, 11]]]);
  expect(changedWords("const first = 1;", "throw new Error()")).toEqual([[], []]);
});

test("comments become one message that names each place and quotes its line", () => {
  const place = { repo: "lib", path: "a.js", line: 3, code: "x = 1" };
  const comments = [
    { ...place, side: "before", text: "Keep this." },
    { ...place, repo: "app", side: "after", text: "Why?" },
  ];
  expect(formatComments(comments, "app").split("\n\n").slice(1)).toEqual([
    "a.js, removed line 3, in lib:\n> x = 1",
    "Keep this.",
    "a.js, line 3:\n> x = 1",
    "Why?",
  ]);
});
