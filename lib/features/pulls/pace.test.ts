import { expect, test } from "vitest";
import { nextBatch, quietUntil } from "./pace.ts";

const MINUTE = 60_000;
const NOW = Date.UTC(2027, 0, 2, 12, 0, 7);
const LONG_AGO = new Date(0);
const QUIET = { number: 1, checks: "passed", headAt: LONG_AGO };
const MANY = { intervalMs: MINUTE, open: 1000 };

test("a thousand quiet pull requests take turns, 25 to a poll, and each has one in 40 polls", () => {
  const numbers = Array.from({ length: 1000 }, (_, index) => index + 1);
  const pollOf = (number) => Math.ceil((quietUntil({ ...QUIET, number }, LONG_AGO, MANY, NOW) - NOW) / MINUTE);
  const polls = Map.groupBy(numbers, pollOf);
  expect([...polls.keys()].sort((a, b) => a - b)).toEqual(numbers.slice(0, 40));
  expect(new Set([...polls.values()].map(({ length }) => length))).toEqual(new Set([25]));
});

test("every poll reads a pull request that is active, or that is one of a few", () => {
  const lately = new Date(NOW - 10 * MINUTE);
  expect(quietUntil(QUIET, lately, MANY, NOW)).toBeUndefined();
  expect(quietUntil({ ...QUIET, headAt: lately }, LONG_AGO, MANY, NOW)).toBeUndefined();
  expect(quietUntil({ ...QUIET, checks: "running" }, LONG_AGO, MANY, NOW)).toBeUndefined();
  expect(quietUntil(QUIET, LONG_AGO, { ...MANY, open: 25 }, NOW)).toBeUndefined();
});

test("a backlog is read from both ends, with the pull request that came due last first", () => {
  const batch = nextBatch(Array.from({ length: 100 }, (_, index) => index));
  expect(batch.slice(0, 7)).toEqual([99, 98, 97, 96, 95, 0, 1]);
  expect(nextBatch([1, 2, 3])).toEqual([1, 2, 3]);
});
