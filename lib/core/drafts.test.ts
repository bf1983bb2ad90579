import { expect, test } from "vitest";
import { withDelta } from "./drafts.ts";

test("a reader who joins midway shows the text from its start, and each part once", () => {
  const arrivals = [
    [8, "three "],
    [0, "one "],
    [4, "two three "],
    [0, "one "],
    [14, "four"],
  ];
  let drafts = [];
  const shown = arrivals.map(([at, text]) => {
    drafts = withDelta(drafts, { step: "s", kind: "text", at, text });
    return drafts[0]?.text;
  });
  expect(shown).toEqual([undefined, "one ", "one two three ", "one two three ", "one two three four"]);
});
