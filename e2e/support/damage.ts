// Generators of inputs that are nearly right, which reach further into a parser than random ones do.
import * as fc from "fast-check";

export const SEEDED = { seed: 20270102, numRuns: Number(process.env.TEST_RUNS ?? 300) };

const MARKS = [..."{}[]\"':,=#&*!|<>-@/.\\ \t\r\n\0", "__proto__", "toString", "[]", "{}", "null", "1e999", "\uD800"];

/** Generates the text with up to four pieces replaced. */
export function damagedText(text) {
  const edit = fc.tuple(
    fc.nat(text.length),
    fc.nat(6),
    fc.oneof(fc.constantFrom(...MARKS), fc.string({ maxLength: 3 })),
  );
  return fc
    .array(edit, { maxLength: 4 })
    .map((edits) => edits.reduce((result, [at, cut, put]) => result.slice(0, at) + put + result.slice(at + cut), text));
}

/** An object with a field named `toString` makes `String` throw. */
const anyValue = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom({ toString: 1 }, [{ toString: 1 }], [[]]));

/** Generates the value with some of its parts replaced by values of any type. */
export function damagedValue(value) {
  const isLeaf = typeof value !== "object" || value === null;
  const kept = isLeaf
    ? fc.constant(value)
    : Array.isArray(value)
      ? fc.tuple(...value.map(damagedValue))
      : fc.record(Object.fromEntries(Object.entries(value).map(([key, part]) => [key, damagedValue(part)])));
  return fc.oneof({ arbitrary: kept, weight: 6 }, { arbitrary: anyValue, weight: 1 });
}
