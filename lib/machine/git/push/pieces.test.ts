import { expect, test } from "vitest";
import { toPieces } from "./pieces.ts";

test.each(["utf8", "utf16le"])(
  "a word on the edge of a piece is whole in the one where it starts, in %s",
  async (encoding) => {
    const bytes = Buffer.from(`\ufeff${"123456789\n".repeat(399_999)}1234567 SECRET\n${"x".repeat(50_000)}`, encoding);
    const pieces = await Array.fromAsync(toPieces([bytes.subarray(0, 1001), bytes.subarray(1001)]));
    expect(pieces.map(({ linesBefore }) => linesBefore)).toEqual([0, 399_999]);
    expect(pieces[0].text.indexOf("SECRET")).toBe(pieces[0].end - 2);
    expect(pieces[1].text).toBe(`CRET\n${"x".repeat(50_000)}`);
  },
);
