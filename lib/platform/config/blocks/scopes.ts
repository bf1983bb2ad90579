import { z } from "zod";
import { EFFORTS, MODES } from "#core/constants.ts";
import { harnessNameSchema, modelId, name } from "./fields.ts";
import { repoName } from "./repos.ts";

const MAX_INSTRUCTIONS = 2000;

/**
 * The fields that every scope can set, in the file or by command. `harness` is separate, because its error message
 * differs by scope.
 */
export const scopeFields = {
  agent: name
    .optional()
    .describe("The agent for requests that name none. By default coding if there is a repo, else general"),
  model: modelId.optional().describe("As provider/model. By default, the first provider that has a key decides"),
  models: z.record(name, modelId).optional().describe("A model for one agent"),
  effort: z.enum(EFFORTS).optional().describe("How much the model reasons. By default medium"),
  efforts: z.record(name, z.enum(EFFORTS)).optional().describe("An effort for one agent"),
  mode: z
    .enum(MODES)
    .optional()
    .describe("How much the gate asks a person. bypass applies only to holders of gate:bypass"),
  repo: repoName.optional().describe("The repo for requests that name none"),
  instructions: z
    .string()
    .trim()
    .max(MAX_INSTRUCTIONS, "use at most 2,000 characters")
    .optional()
    .describe("Added to the prompt of each run, together with the other scopes' instructions. Up to 2,000 characters"),
};

export const harnessBlock = z
  .record(name, harnessNameSchema, "name the agent too, as in { coding: opencode }")
  .optional()
  .describe("The harness for each agent. By default pi");

export const defaultsBlock = z
  .strictObject({
    ...scopeFields,
    harness: z
      .never("the harness is set per agent: use agents.<agent>.harness, or the short form harness.<agent>")
      .optional(),
  })
  .prefault({})
  .describe("The deployment's settings, which a channel, a person or a request can override");

export const ownersBlock = z.record(z.string(), z.strictObject({ ...scopeFields, harness: harnessBlock })).default({});
