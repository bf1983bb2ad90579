import { expect, test } from "vitest";
import { hoursToKeep } from "./housekeeping.ts";

test("unused folders go after an hour when the disk is short of room, and a layer never goes sooner", () => {
  expect(hoursToKeep(72, 50_000, false)).toBe(72);
  expect(hoursToKeep(72, 1000, false)).toBe(1);
  expect(hoursToKeep(72, 1000, true)).toBe(1);
  expect(hoursToKeep(0.1, 1000, false)).toBe(0.1);
  expect(hoursToKeep(0.1, 50_000, true)).toBe(1);
});
