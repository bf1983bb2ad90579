import { expect, test } from "vitest";
import { keepRows } from "./keep-rows.ts";

const rows = (keys) => [...keys].map((key) => ({ key }));

test.each([
  ["abc", "bc", "Abc"],
  ["abc", "acd", "aBcd"],
  ["ab", "c", "ABc"],
  ["ab", "ca", "caB"],
])("%s, then %s, shows as %s, with the rows that left in capitals", (shown, current, expected) => {
  const kept = keepRows(rows(shown), rows(current));
  expect(kept.map(({ key, gone }) => (gone ? key.toUpperCase() : key)).join("")).toBe(expected);
});
