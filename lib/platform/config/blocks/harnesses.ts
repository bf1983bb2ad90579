import { z } from "zod";
import { positiveInteger } from "./fields.ts";

export const opencodeCompaction = z.strictObject({
  buffer: positiveInteger.optional().describe("Tokens of the window kept free before a compaction runs"),
  keepTokens: positiveInteger.optional().describe("Tokens of the newest turns that a compaction keeps"),
});

export const piCompaction = z.strictObject({
  reserveTokens: positiveInteger.optional().describe("Tokens of the window kept free before a compaction runs"),
  keepRecentTokens: positiveInteger.optional().describe("Tokens of the newest turns that a compaction keeps"),
});

export const opencodeBlock = z
  .strictObject({
    compaction: opencodeCompaction.optional(),
    version: z
      .preprocess(
        (value) => (value === "1" || value === "2" ? Number(value) : value),
        z.literal([1, 2], "must be 1 or 2"),
      )
      .optional()
      .describe("OpenCode's major version. Unset, it is 2"),
    executable: z
      .string()
      .trim()
      .min(1)
      .optional()
      .describe(
        "Your own installation: a name on PATH, or a path that is absolute, under ~/ or relative to config.yaml. By default, the bundled program for version 2, and opencode on PATH for 1",
      ),
  })
  .prefault({});
export const piBlock = z.strictObject({ compaction: piCompaction.optional() }).prefault({});
