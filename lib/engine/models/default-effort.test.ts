import { expect, test } from "vitest";
import { defaultEffort } from "./default-effort.ts";

test.each([
  [["low", "medium", "high"], "medium"],
  [["low", "high"], "high"],
  [["low", "max"], "max"],
  [["low"], "low"],
  [[], undefined],
])("the default effort among %j is %s", (efforts, wanted) => expect(defaultEffort({ efforts })).toBe(wanted));
