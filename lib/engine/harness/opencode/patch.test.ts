import { structuredPatch } from "diff";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { isAppError } from "#core/errors.ts";
import { applyHunks } from "#engine/tools/hunks.ts";
import { parsePatch } from "./patch.ts";

const parse = (...lines) => parsePatch(["*** Begin Patch", ...lines, "*** End Patch"].join("\n"));
const update = (content, lines) => applyHunks(content, parse("*** Update File: f", ...lines)[0].hunks ?? [], "f");

test.each([
  ["a unified diff's numbers", "a\nb\n", ["@@ -1,2 +1,2 @@ function a", " a", "-b", "+x"], "a\nx\n"],
  ["a landmark that is repeated as context", "f\nb\nf\nb\n", ["@@ f", " f", "-b", "+x"], "f\nx\nf\nb\n"],
  ["an empty line between hunks", "a\nb\nc\n", ["@@", "-a", "+x", "", "@@", "-c", "+y"], "x\nb\ny\n"],
  ["context that lost its indent", "\tif a:\n\t\tb\n", [" if a:", "-\t\tb", "+\t\tx"], "\tif a:\n\t\tx\n"],
  ["context that lost its last blanks", "a  \nb\n", [" a", "-b", "+x"], "a  \nx\n"],
  ["context with another line ending", "a\nb\r\nc\n", [" b", "-c", "+x"], "a\nb\r\nx\n"],
  ["context that looks like a heading", "*** End of File\nb\nc\n", [" *** End of File", "-b"], "*** End of File\nc\n"],
])("a patch with %s changes only what it means to", (_name, content, lines, wanted) => {
  expect(update(content, lines)).toBe(wanted);
});

test("a file that is deleted and added is rewritten", () => {
  expect(parse("*** Delete File: a", "*** Add File: a ", "+new", "*** End of File")).toEqual([
    { path: "a", content: "new\n" },
  ]);
});

test("two patches in one are both read", () => {
  expect(parse("*** Add File: a", "+1", "*** End Patch", "*** Begin Patch", "*** Delete File: b")).toEqual([
    { path: "a", content: "1\n" },
    { path: "b", remove: true },
  ]);
});

test.each(["Add", "Delete", "Update"])("a misspelt heading after %s is named, not swallowed", (verb) => {
  expect(() => parse(`*** ${verb} File: a`, "*** Modify File: b", "+x")).toThrow("*** Modify File: b");
});

test("the patch between two files turns one into the other, with either line ending", async () => {
  // Each old line is unique, because the format has no line numbers to tell identical lines apart.
  const text = fc.constantFrom("", " ", "\t", "+", "-", "@@ ", "*** End Patch", "*** Add File: ", "é😀", "$&");
  const line = fc.record({ text, keep: fc.boolean(), added: fc.array(text, { maxLength: 2 }) });
  const property = fc.property(fc.array(line, { minLength: 1 }), fc.constantFrom("\n", "\r\n"), (plan, end) => {
    const file = (lines, lineEnd = "\n") => lines.map((one) => one + lineEnd).join("");
    const before = plan.map(({ text }, index) => `${text}${index}`);
    const after = plan.flatMap(({ keep, added }, index) => [...added, ...(keep ? [before[index]] : [])]);
    const { hunks } = structuredPatch("f", "f", file(before), file(after), "", "", { context: 1 });
    const lines = hunks.flatMap(({ lines }) => ["@@", ...lines]);
    expect(update(file(before, end), lines)).toBe(file(after, end));
  });
  await fc.assert(property, { seed: 9, numRuns: 300 });
});

test("any input gives a result or an AppError", async () => {
  const headings = ["Add File: a", "Update File: a", "Delete File: a", "Move to: b", "End of File", "End Patch"];
  const line = fc.oneof(
    fc.constantFrom(...headings.map((heading) => `*** ${heading}`), "@@", "@@ a", "", " a", "-a", "+b", " ", "\r"),
    fc.string({ unit: "binary", maxLength: 3 }),
  );
  const property = fc.property(fc.array(line), (lines) => {
    try {
      return typeof update("a\n\na\r\nb", lines) === "string";
    } catch (error) {
      return isAppError(error);
    }
  });
  await fc.assert(property, { seed: 9, numRuns: 500 });
});
