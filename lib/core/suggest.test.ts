import { expect, test } from "vitest";
import { closestMatch } from "./suggest.ts";

test.each([
  ["--moed", "--mode"],
  ["--modell", "--model"],
  ["--attachments", undefined],
])("%s is taken for %s", (typed, meant) => expect(closestMatch(typed, ["--model", "--mode"])).toBe(meant));
