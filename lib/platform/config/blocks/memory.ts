import { z } from "zod";
import { positiveInteger } from "./fields.ts";

export const CATEGORIES = ["preference", "fact", "project", "instruction"] as const;
export type Category = (typeof CATEGORIES)[number];

/** The defaults are in the memory feature's `settings.ts`, not here, so that setting one key stores only that key. */
export const memorySettings = z
  .strictObject({
    categories: z
      .array(z.enum(CATEGORIES))
      .overwrite((categories) => [...new Set(categories)])
      .describe("The kinds of memory that agents may read and propose. By default, all"),
    save: z.enum(["review", "auto"]).describe("Whether a model's proposal waits in the inbox, as it does by default"),
    ambient: z
      .strictObject({
        enabled: z.boolean().describe("Show relevant memories at the start of a run. On by default"),
        maxRows: positiveInteger.describe("The most memories to show. By default 6"),
        maxChars: positiveInteger.describe("The most characters that they may take up. By default 2000"),
        timeoutMs: positiveInteger.describe("How long a run waits for the search. By default 1500"),
      })
      .partial(),
    handoff: z
      .strictObject({ enabled: z.boolean().describe("Let new conversations claim hand-offs. On by default") })
      .partial(),
    messaging: z.boolean().describe("Let agents send and receive messages. On by default"),
  })
  .partial();

export const memoryBlock = memorySettings.prefault({});
