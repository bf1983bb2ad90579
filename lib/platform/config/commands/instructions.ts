import { z } from "zod";
import { command } from "#core/command.ts";
import { scopeFields } from "../blocks/scopes.ts";
import { loadOwnerLayers } from "../layers.ts";
import { resolve } from "../resolve.ts";
import { changeSettings } from "../settings.ts";
import { describeOwner, requireWritableOwner, resolveOwner, targetFields } from "./target.ts";

export const setInstructions = command({
  name: "config.instructions",
  summary: "Set or show the standing instructions that are added to each run's prompt",
  input: z.strictObject({
    ...targetFields,
    text: scopeFields.instructions.describe('Up to 2,000 characters. Leave out to show them, or give "" to drop them'),
  }),
  positional: ["scope", "text"],
  async run(context, { text, ...target }) {
    const owner = await (text === undefined ? resolveOwner : requireWritableOwner)(context, target);
    if (text !== undefined) {
      const change = text ? { set: { instructions: text } } : { unset: (key: string) => key === "instructions" };
      await changeSettings(context, owner, { action: "config.instructions", ...change });
    }
    const layers = await loadOwnerLayers(context.db, context.config.current, [owner]);
    return { owner, instructions: resolve<string>(layers, "instructions")?.value ?? null };
  },
  text: ({ owner, instructions }) =>
    instructions
      ? ["Instructions for ", describeOwner(owner), ":\n", instructions]
      : ["There are no instructions for ", describeOwner(owner), "."],
});
