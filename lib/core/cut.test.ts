import { expect, test } from "vitest";
import { firstBytes, lastBytes, sliceText } from "./cut.ts";
import { headline } from "./text.ts";

const text = "aé日😀".repeat(3);

test("a cut at any byte keeps whole characters, and as many as fit", () => {
  const bytes = Buffer.from(text);
  for (let size = 0; size <= bytes.length + 1; size++) {
    const [first, last] = [firstBytes(bytes, size), lastBytes(bytes, size)];
    expect([text.startsWith(first.toString()), text.endsWith(last.toString())]).toEqual([true, true]);
    for (const { length } of [first, last]) expect([0, 1, 2, 3]).toContain(size - length);
  }
});

test("the two sides of a slice are well formed, and make up the whole text", () => {
  for (let at = -text.length; at <= text.length; at++) {
    const sides = [sliceText(text, 0, at), sliceText(text, at)];
    expect(sides.map((side) => side.toWellFormed()).join("")).toBe(text);
  }
});

test("a headline is cut between characters", () => {
  expect(headline("😀".repeat(10), 4)).toBe("😀…");
});
