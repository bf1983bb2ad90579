import { z } from "zod";
import { positiveInteger, positiveNumber } from "./fields.ts";

const daily = z.strictObject({
  maxMinutes: positiveNumber.optional().describe("Minutes of work in a day"),
  maxTurns: positiveInteger.optional().describe("Model calls in a day"),
  maxUsd: positiveNumber.optional().describe("Dollars in a day"),
});

export const limitsBlock = z
  .strictObject({
    maxMinutes: positiveNumber.default(90).describe("How long one run may work"),
    maxTurns: positiveInteger.default(500).describe("How many messages the model may send in one run"),
    maxUsd: positiveNumber
      .default(20)
      .describe("What one run may spend. A call whose cost is unknown counts as an estimate"),
    daily: daily.optional().describe("Limits for all of one person's runs together, from midnight UTC"),
    maxLiveRuns: positiveInteger.default(50).describe("How many runs one node works on at once"),
    maxOpenWaits: z
      .int()
      .nonnegative()
      .default(50)
      .describe("How many runs that wait for a person may keep their sandbox and conversation open on one node"),
    hostMemoryMb: positiveInteger
      .default(2048)
      .describe(
        "A harness host that grows past this takes no new runs, and stops when its own have ended. At twice this size it is killed",
      ),
    hostSilenceSeconds: positiveInteger
      .default(30)
      .describe("A harness host that is silent this long is killed and replaced, and its runs resume"),
  })
  .prefault({});
