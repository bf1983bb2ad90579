import { z } from "zod";
import { positiveInteger } from "./fields.ts";

export const retentionBlock = z
  .strictObject({
    threadDays: positiveInteger
      .optional()
      .describe("Delete a thread, with its runs and records, this many days after its last run ended"),
  })
  .prefault({});
