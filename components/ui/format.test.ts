import { expect, test } from "vitest";
import { costOfCall, formatCost, sumCosts } from "#core/cost.ts";
import { formatDuration, formatRelative } from "./format.ts";

test.each([
  [[], "$0.00"],
  [[{ costUsd: 1 }, { costUsd: 2 }], "$3.00"],
  [[{ costUsd: null }, { costUsd: 2 }], "≥ $2.00"],
  [[{ costUsd: 1 }, { costUsd: 0, partial: true }], "≥ $1.00"],
  [[{ costUsd: 0, partial: true }], "unknown"],
])("the calls %j come to %s", (calls, text) => {
  expect(formatCost(sumCosts(calls.map(costOfCall)))).toBe(text);
});

test("a cost that is unknown or tiny never reads as zero", () => {
  expect([null, 0, 0.00138, 0.00999, 1234.5].map((costUsd) => formatCost({ costUsd }))).toEqual([
    "unknown",
    "$0.00",
    "$0.0014",
    "$0.01",
    "$1,234.50",
  ]);
});

test("a duration rounds into its next unit", () => {
  expect([12, 999.7, 9990, 59_900, 3_599_900].map(formatDuration)).toEqual(["12ms", "1.0s", "10s", "1m 0s", "1h 0m"]);
});

test("a time to come is rounded, so a token for 90 days does not read as two months", () => {
  const day = 86_400_000;
  expect([90 * day - 1000, -1.9 * day].map((at) => formatRelative(at, 0))).toEqual(["in 3mo", "1d ago"]);
});
