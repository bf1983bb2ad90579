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

export const opencodeBlock = z.strictObject({ compaction: opencodeCompaction.optional() }).prefault({});
export const piBlock = z.strictObject({ compaction: piCompaction.optional() }).prefault({});
