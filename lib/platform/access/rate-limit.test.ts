import { expect, test } from "vitest";
import { rateLimiter } from "./rate-limit.ts";

test("one person's limit is their own, and lifts after a minute", () => {
  let now = 0;
  const admit = rateLimiter(() => now);
  admit("first", 2);
  admit("first", 2);
  now = 15_000;
  expect(() => admit("first", 2)).toThrow("Try again in 45 s");
  expect(() => admit("second", 2)).not.toThrow();
  now = 60_000;
  expect(() => admit("first", 2)).not.toThrow();
});
