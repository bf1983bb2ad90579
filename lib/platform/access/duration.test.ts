import { expect, test } from "vitest";
import { parseDurationMs } from "./duration.ts";

test.each([
  ["90m", 5_400_000],
  [" 1.5 Hours ", 5_400_000],
  ["30 days", 2_592_000_000],
  ...["0d", "-1h", "30", "1 month", "1.000h", "1,5h", "999999d"].map((text) => [text, undefined]),
])("the length of time %j is %s ms", (text, ms) => {
  expect(parseDurationMs(text)).toBe(ms);
});
