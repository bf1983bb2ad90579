import { z } from "zod";
import { positiveInteger } from "./fields.ts";

export const limitsBlock = z
  .strictObject({ maxLiveRuns: positiveInteger.default(50).describe("How many runs one node works on at once") })
  .prefault({});
