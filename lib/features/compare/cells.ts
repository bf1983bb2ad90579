import { z } from "zod";
import { HARNESSES, type HarnessName } from "#core/constants.ts";
import { notOneOf } from "#core/suggest.ts";

const MAX_CELLS = 8;

export interface Cell {
  /** The harness, a colon, and the part of the model's name after the last `/`. */
  id: string;
  harness: HarnessName;
  model: string;
}

const cell = z
  .string()
  .trim()
  .transform((text, context): Cell => {
    const [, harnessName = "", model = ""] = /^([^:]+):([^/\s]+\/\S+)$/.exec(text) ?? [];
    const harness = HARNESSES.find((name) => name === harnessName);
    if (harness) return { id: `${harness}:${model.split("/").at(-1)}`, harness, model };
    context.addIssue(
      harnessName
        ? notOneOf(harnessName, "a harness", "harnesses", HARNESSES)
        : "expected harness:provider/model, such as pi:anthropic/claude-opus-5-5",
    );
    return z.NEVER;
  });

export const cellsField: z.ZodType<Cell[], string[]> = z
  .array(cell)
  .min(1)
  .max(MAX_CELLS)
  .superRefine((cells, context) => {
    const duplicate = cells.find(({ id }, index) => cells.findIndex((other) => other.id === id) < index);
    if (duplicate)
      context.addIssue(`two cells would both be named ${duplicate.id}; to run one several times, use --repeat`);
  })
  .describe("A harness and a model, as harness:provider/model. Give it once for each cell");
