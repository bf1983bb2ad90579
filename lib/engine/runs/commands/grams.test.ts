import * as fc from "fast-check";
import { expect, test } from "vitest";
import { gramsOf } from "./grams.ts";

test("the index never hides a text that holds what is looked for, in any case", async () => {
  const text = fc.string({ unit: fc.constantFrom(..."aAzZ éÉΣσςß漢😀%_\n") });
  await fc.assert(
    fc.property(text, text, text, (before, wanted, after) => {
      const held = gramsOf(before + wanted + after);
      for (const typed of [wanted, wanted.toLowerCase(), wanted.toUpperCase()])
        expect(held).toEqual(expect.arrayContaining(gramsOf(typed)));
    }),
    { seed: 1, numRuns: 300 },
  );
});
