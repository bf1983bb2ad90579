import * as fc from "fast-check";
import { expect, test } from "vitest";
import { applyHunks } from "./hunks.ts";
import { applyReplacements } from "./replace.ts";
import { withSearchTimeout } from "./search-timeout.ts";

const replace = (content, oldText, newText, all?) => applyReplacements(content, [{ oldText, newText, all }], "f");
const patch = (content, ...hunks) =>
  applyHunks(
    content,
    hunks.map((hunk) => ({ after: [], oldLines: [], newLines: [], ...hunk })),
    "f",
  );

test.each([
  ["dollar signs stay as they are", "a b", "b", "$& $1", "a $& $1"],
  ["a CRLF file keeps its endings", "a\r\nb\r\nc\r\n", "a\nb", "x\ny", "x\r\ny\r\nc\r\n"],
  ["text that starts at a CRLF line's end", "a\r\nb\r\n", "\nb", "\nc", "a\r\nc\r\n"],
  ["a file of mixed endings keeps those of the place", "a\r\nb\nc\n", "b\nc", "x\ny", "a\r\nx\ny\n"],
  ["a byte-order mark stays", "\ufeffa", "a", "b", "\ufeffb"],
  ["straight quotes find curly ones", "say “hi” – (now)", 'say "hi" - (now)', "x", "x"],
  [
    "what an edit only repeats keeps its curly quotes",
    "f('don’t', 1, ‘a’)",
    "f('don't', 1, 'a')",
    "f('don't', 2, 'a')",
    "f('don’t', 2, ‘a’)",
  ],
  ["and its endings", "a don’t\r\nb\r\n", "a don't\r\nb", "a don't\r\nc  \r\nd", "a don’t\r\nc  \r\nd\r\n"],
  ["blanks at a line's end do not matter", "a  \nb", "a\nb", "x", "x"],
  ["an exact match beats a loose one", "it's it’s", "it's", "x", "x it’s"],
  ["a carriage return means the exact bytes", "a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n"],
])("%s", (_name, content, oldText, newText, wanted) => {
  expect(replace(content, oldText, newText)).toBe(wanted);
});

test("an edit that is empty, missing, ambiguous or overlapping is refused", () => {
  expect(() => replace("a", "", "b")).toThrow("is empty");
  expect(() => replace("a", "z", "b")).toThrow("is not in f");
  for (const line of ["a - 'z'\n", " \n"])
    for (const count of [600, 2400, 100_000])
      expect(() => replace("a", line.repeat(count), "b")).toThrow("is not in f");
  expect(() => replace("a a", "a", "b")).toThrow("2 times");
  expect(() => replace("}\n}\n}\n", "}\n}", "x")).toThrow("2 times");
  expect(replace("aaa", "aa", "b", true)).toBe("ba");
  expect(replace("a a", "a", "b", true)).toBe("b b");
  expect(() =>
    applyReplacements(
      "abc",
      ["ab", "bc"].map((oldText) => ({ oldText, newText: "" })),
      "f",
    ),
  ).toThrow("overlap");
});

test("an edit that could straighten a quote, or a patch that could shift a line, is refused with the file's own text", () => {
  expect(() => replace("f(1, 'don’t', 1)", "f(1, 'don't', 1)", "f(2, 'don't', 2)")).toThrow("f(1, 'don’t', 1)");
  const file = "def a():\n    if x:\n        return 1\n";
  expect(() => patch(file, { oldLines: ["if x:", "    return 1"], newLines: ["if x:", "    return 2"] })).toThrow(
    "indented otherwise in f:\n    if x:\n        return 1",
  );
  expect(() => patch(file, { oldLines: ["return 1"], newLines: ["return 1", "return 1"] })).toThrow("indented");
  expect(patch(file, { oldLines: ["if x:", "    return 1"], newLines: ["if x:"] })).toBe("def a():\n    if x:\n");
});

test("lines added among wrongly indented ones are refused, even beside a correct change", () => {
  const hunk = { after: [], oldLines: ["b:", "  c: 1", "d: 1"], newLines: ["b:", "  c: 1", "  e: 2", "d: 2"] };
  expect(() => applyHunks("a:\n  b:\n    c: 1\nd: 1\n", [hunk], "f")).toThrow("indented otherwise");
});

test.each([
  ["x \nit’s\n", "x \nit's", "x\nit's ok", "x\nit’s ok\n"],
  ["x\nit’s\n", "x\nit's", "x  \nit's ok", "x  \nit’s ok\n"],
  ["a don’t\nb\n", "a don't\r\nb", "a don't\r\nc", "a don’t\nc\n"],
])(
  "a loose edit of %j keeps the file's quotes and endings, and takes the edit's whitespace",
  (file, from, to, wanted) => {
    expect(replace(file, from, to)).toBe(wanted);
  },
);

test("each edit is matched against the original", () => {
  expect(
    applyReplacements(
      "a b",
      [
        { oldText: "b", newText: "a" },
        { oldText: "a", newText: "b" },
      ],
      "f",
    ),
  ).toBe("b a");
});

test("nothing but the named text changes", async () => {
  const text = fc.string({ unit: fc.constantFrom(..."a \t\n\r$\\é😀") });
  await fc.assert(
    fc.property(
      text,
      text,
      (before, after) => replace(`${before}OLD${after}`, "OLD", "NEW") === `${before}NEW${after}`,
    ),
    { seed: 3 },
  );
});

test("a hunk is found after its landmarks and after the hunk before it", () => {
  expect(patch("f\nx\ng\nx\n", { after: ["g"], oldLines: ["x"], newLines: ["y"] })).toBe("f\nx\ng\ny\n");
  expect(patch("x\nx\n", { oldLines: ["x"], newLines: ["x", "1"] }, { oldLines: ["x"], newLines: ["2"] })).toBe(
    "x\n1\n2\n",
  );
  expect(patch("x\nx\n", { oldLines: ["x"], newLines: ["y"], atEnd: true })).toBe("x\ny\n");
  expect(() => patch("a\n", { oldLines: ["b"] })).toThrow("These lines are not in f");
});

test("a patch keeps each other line's ending, the byte order mark, and a missing last newline", () => {
  expect(patch("\ufeffa\r\nb\nc\r\nd", { oldLines: ["c"], newLines: ["x"] })).toBe("\ufeffa\r\nb\nx\r\nd");
  expect(patch("a", { newLines: ["b"] })).toBe("a\nb");
  expect(patch("", { newLines: ["b"] })).toBe("b\n");
});

test("a search that would never end is stopped, and other errors pass through", () => {
  const rows = "0,0\n".repeat(1_000_000);
  const oldLines = [...Array(20_000).fill("0,0"), "1"];
  expect(() => withSearchTimeout(rows, "f", () => patch(rows, { oldLines }))).toThrow(
    "Searching f took more than 2 seconds",
  );
  const few = rows.slice(0, 40_000);
  expect(() => withSearchTimeout(few, "f", () => replace(few, "1", "2"))).toThrow("is not in f");
});
