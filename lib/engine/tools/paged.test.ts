import { expect, test, vi } from "vitest";
import { MAX_BYTES } from "./output.ts";
import { pageOfCachedText, pageOfText } from "./paged.ts";

test.each(["😀".repeat(30_000), "a\n".repeat(5000), `${"x".repeat(50_000)}\n\n\nend`])(
  "pages lose nothing, and each fits (%#)",
  (text) => {
    const count = Number(/of (\d+)\]$/.exec(pageOfText(text, 1).output)[1]);
    const pages = Array.from({ length: count }, (_, index) =>
      pageOfText(text, index + 1).output.replace(/\n\[Page .*\]$/, ""),
    );
    expect(pages.join("")).toBe(text);
    expect(pages.filter((page) => Buffer.byteLength(page) > MAX_BYTES || !page.isWellFormed())).toEqual([]);
    expect(() => pageOfText(text, count + 1)).toThrow(`the last is ${count}`);
  },
);

test("a costly text is read again only for its first page, or for another run or text", async () => {
  const read = vi.fn(async () => "a\n".repeat(5000));
  const [run, other] = [{}, {}];
  const counts = [];
  for (const [who, what, number] of [
    [run, 1, 1],
    [run, 1, 2],
    [run, 1, 3],
    [run, 1, 1],
    [other, 1, 2],
    [run, 2, 2],
  ]) {
    await pageOfCachedText(who, [what], number, read);
    counts.push(read.mock.calls.length);
  }
  expect(counts).toEqual([1, 1, 1, 2, 3, 4]);
});
