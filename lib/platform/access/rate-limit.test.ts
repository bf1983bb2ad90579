import { expect, test } from "vitest";
import { rateLimiter } from "./rate-limit.ts";

test("each user has a separate limit, which resets after a minute", () => {
  let now = 0;
  const count = rateLimiter(() => now);
  count("first", 2);
  count("first", 2);
  now = 15_000;
  expect(() => count("first", 2)).toThrow("Try again in 45 s");
  expect(() => count("second", 2)).not.toThrow();
  now = 60_000;
  expect(() => count("first", 2)).not.toThrow();
});
