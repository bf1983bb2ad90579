import { expect, test } from "vitest";
import { MAX_BYTES } from "#tools/output.ts";
import { paged } from "./paged.ts";

test.each(["😀".repeat(30_000), "a\n".repeat(5000), `${"x".repeat(50_000)}\n\n\nend`])(
  "pages lose nothing, and each fits (%#)",
  (text) => {
    const count = Number(/of (\d+)\]$/.exec(paged(text, 1).output)[1]);
    const pages = Array.from({ length: count }, (_, index) =>
      paged(text, index + 1).output.replace(/\n\[Page .*\]$/, ""),
    );
    expect(pages.join("")).toBe(text);
    expect(pages.filter((page) => Buffer.byteLength(page) > MAX_BYTES || !page.isWellFormed())).toEqual([]);
    expect(() => paged(text, count + 1)).toThrow(`the last is ${count}`);
  },
);
