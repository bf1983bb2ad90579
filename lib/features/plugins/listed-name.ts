import { asFields } from "#core/fields.ts";
import { findPrompt, type Prompt, shortName } from "./plugin.ts";

/** Returns a tool's input with the prompt in `field` under its listed name, which is the one that rules match. */
export function withListedName(prompts: readonly Prompt[], field: string, input: unknown): unknown {
  const fields = asFields(input);
  const name = fields[field];
  const prompt = typeof name === "string" ? findPrompt(prompts, name) : undefined;
  return prompt ? { ...fields, [field]: shortName(prompts, prompt) } : input;
}
