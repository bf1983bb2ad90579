import { expect, test } from "vitest";
import { parseSnapshot } from "./snapshot.ts";

const [A, B] = ["a".repeat(40), "b".repeat(40)];

test("a snapshot of a branch that shares no history with its base has no merge base", () => {
  const leftOut = Buffer.from("vendor/lib\0vendor/lib\0").toString("base64");
  expect(parseSnapshot(`${leftOut}\n${A} ${B} \n`)).toEqual({
    commit: A,
    head: B,
    mergeBase: null,
    leftOut: ["vendor/lib"],
    bases: [],
  });
});

test.each([
  ["no ids", ""],
  ["an option for the commit", `--stat ${A} ${A}`],
  ["an option for HEAD", `${A} --stat ${A}`],
  ["a ref for the merge base", `${A} ${A} main`],
  ["an option for a base", `${A} ${A} ${A}\n${B} --stat`],
])("output with %s is refused", (_, lines) => {
  expect(() => parseSnapshot(`\n${lines}\n`)).toThrow("could not be read");
});
