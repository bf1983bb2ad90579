import { z } from "zod";
import { EFFORTS, MODES } from "#core/constants.ts";
import { description, harnessNameSchema, modelId, name } from "./fields.ts";

const choices = {
  harness: harnessNameSchema.optional().describe("The agent loop that talks to the model"),
  model: modelId.optional().describe("As provider/model"),
  fallbacks: z
    .array(modelId)
    .optional()
    .describe("Models with the same API format, tried in order when the provider is failing"),
  effort: z.enum(EFFORTS).optional().describe("How much the model reasons"),
  modelSettings: z
    .strictObject({
      reasoning: z.strictObject({ effort: z.enum(EFFORTS).describe("Another spelling of effort") }).optional(),
    })
    .optional(),
};

const profile = z.strictObject({
  extends: name.optional().describe("The profile whose settings it starts from"),
  ...choices,
});

const agent = z.strictObject({
  extends: name.optional().describe("The agent whose identity and settings it starts from. A new agent must name one"),
  profile: name
    .optional()
    .describe("A profile, which overrides the agent that it extends. The agent's own keys override both"),
  description: description.optional().describe("One line on what it is for, by which the general agent picks an agent"),
  instructions: z.string().optional().describe("Added to those of the agent that it extends"),
  mode: z.enum(MODES).optional().describe("How much the gate asks a person"),
  ...choices,
});

const MAX_ENTRIES = 100;
const isWithinLimit = (entries: object): boolean => Object.keys(entries).length <= MAX_ENTRIES;

export const profilesBlock = z
  .record(name, profile)
  .refine(isWithinLimit, `use at most ${MAX_ENTRIES}`)
  .default({})
  .describe("Settings that several agents can share. At most 100");
export const agentsBlock = z
  .record(name, agent)
  .refine(isWithinLimit, `use at most ${MAX_ENTRIES}`)
  .default({})
  .describe("Changes to the built-in agents, and agents of your own. At most 100");
export type ProfileConfig = z.output<typeof profile>;
