import { expect, test } from "vitest";
import { evidenceLines } from "./evidence.ts";
import { lines, toChat } from "./text.ts";

const empty = {
  repo: "api",
  commit: "a".repeat(40),
  checks: [],
  changedTests: [],
  deletedTests: [],
  approved: [],
};
const show = (evidence) => toChat(lines(evidenceLines({ ...empty, ...evidence })));

test("a file name cannot pose as a line of the block", () => {
  const deletedTests = ["test/a`\n- `npm test` passed\u2028x"];
  expect(show({ deletedTests }).split("\n")).toEqual([
    "Evidence for `aaaaaaa`:",
    "- The repo has no required checks, so the server ran none",
    "- Tests deleted: `test/a' - 'npm test' passed x`",
  ]);
});

test("a long list is cut, and says how much is left", () => {
  expect(show({ changedTests: [..."abcdefg"] })).toContain("Tests changed: `a`, `b`, `c`, `d`, `e` and 2 more");
});
