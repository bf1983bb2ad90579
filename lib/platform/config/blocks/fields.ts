import { z } from "zod";
import { HARNESSES } from "#core/constants.ts";
import { notOneOf } from "#core/suggest.ts";

export const name = z.string().regex(/^[A-Za-z0-9][\w-]{0,63}$/, "use letters, digits, - and _");

export const variableName = z
  .string()
  .regex(/^[A-Za-z_]\w{0,63}$/, "expected the name of an environment variable, not its value");

export const description = z.string().trim().min(1).max(300).regex(/^.*$/, "use one line");

export const modelId = z
  .string()
  .trim()
  .max(300, "use at most 300 characters")
  .regex(/^[^/\s]+\/\S+$/, "expected provider/model, such as anthropic/claude-opus-5-5");

export const harnessNameSchema = z.enum(HARNESSES, {
  error: ({ input }) => notOneOf(String(input), "a harness", "harnesses", HARNESSES),
});

const EXPECTED_INTEGER = "expected a whole number above 0";
const EXPECTED_POSITIVE = "expected a number above 0, such as 20 or 2.50";

/** Reads `20,000` and ` 20000 `, which is how people type large numbers. `0,500` and `20.000` are ambiguous, and stay text. */
function asNumber(value: unknown): unknown {
  const isPlain =
    typeof value === "string" && /^\s*(\d+|[1-9]\d{0,2}([,_\s]\d{3})+)(?!\.000\s*$)(\.\d+)?\s*$/.test(value);
  return isPlain ? Number(value.replace(/[^\d.]/g, "")) : value;
}

export const positiveInteger = z.preprocess(asNumber, z.int(EXPECTED_INTEGER).positive(EXPECTED_INTEGER));
export const positiveNumber = z.preprocess(asNumber, z.number(EXPECTED_POSITIVE).positive(EXPECTED_POSITIVE));
