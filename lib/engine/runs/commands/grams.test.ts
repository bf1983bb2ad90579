import * as fc from "fast-check";
import { expect, test } from "vitest";
import { gramsOf } from "./grams.ts";

test("a text has all the grams of its substrings, in upper or lower case", async () => {
  const text = fc.string({ unit: fc.constantFrom(..."aAzZ éÉΣσςß漢😀%_\n") });
  await fc.assert(
    fc.property(text, text, text, (before, wanted, after) => {
      const indexed = gramsOf(before + wanted + after);
      for (const typed of [wanted, wanted.toLowerCase(), wanted.toUpperCase()])
        expect(indexed).toEqual(expect.arrayContaining(gramsOf(typed)));
    }),
    { seed: 1, numRuns: 300 },
  );
});
