import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { highlightLines } from "./highlight.tsx";

const commented = (text: string, name: string): boolean[] =>
  highlightLines(text, name).map((line) => renderToStaticMarkup(line).includes("hljs-comment"));

test("a hunk that starts inside a block comment is coloured as one", () => {
  expect(commented(" * Try as hard\n * as it can", "a.js")).toEqual([true, true]);
  expect(commented(" * Try as hard\n */\nreturn 1;", "a.js")).toEqual([true, true, false]);
  expect(commented("  * height;\nreturn 1;", "a.js")).toEqual([false, false]);
  expect(commented("  * One\n  * Two", "a.md")).toEqual([false, false]);
});
