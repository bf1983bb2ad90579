import { z } from "zod";
import { EFFORTS, MODES } from "#core/constants.ts";
import { description, harnessNameSchema, modelId, name } from "./fields.ts";

const choices = {
  harness: harnessNameSchema.optional(),
  model: modelId.optional(),
  fallbacks: z
    .array(modelId)
    .optional()
    .describe("Models on the same wire, tried in order when the provider is failing"),
  effort: z.enum(EFFORTS).optional(),
  modelSettings: z.strictObject({ reasoning: z.strictObject({ effort: z.enum(EFFORTS) }).optional() }).optional(),
};

const profile = z.strictObject({ extends: name.optional(), ...choices });

const agent = z.strictObject({
  extends: name.optional(),
  profile: name.optional(),
  description: description.optional().describe("One line on what it is for, by which the general agent picks an agent"),
  instructions: z.string().optional().describe("Added to those of the agent that it extends"),
  mode: z.enum(MODES).optional(),
  ...choices,
});

const MAX_ENTRIES = 100;
const isWithinLimit = (entries: object): boolean => Object.keys(entries).length <= MAX_ENTRIES;

export const profilesBlock = z.record(name, profile).refine(isWithinLimit, `use at most ${MAX_ENTRIES}`).default({});
export const agentsBlock = z.record(name, agent).refine(isWithinLimit, `use at most ${MAX_ENTRIES}`).default({});
export type ProfileConfig = z.output<typeof profile>;
