import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { didYouMean } from "#core/suggest.ts";
import { code, lines } from "#core/text.ts";
import { unknownAgentMessage } from "../agents.ts";
import { fileValues } from "../layers.ts";
import { changeSettings, settingsSchema } from "../settings.ts";
import { describeOwner, describeValues, requireWritableOwner, targetFields } from "./target.ts";

/** Lists every dotted key and key prefix in a schema. Records are assumed to be keyed by agent. */
function listKeys(schema: z.ZodType, agents: string[]): string[] {
  if (schema instanceof z.ZodRecord) return agents;
  if (schema instanceof z.ZodObject)
    return Object.entries(schema.shape).flatMap(([key, inner]) => [
      key,
      ...listKeys(inner, agents).map((rest) => `${key}.${rest}`),
    ]);
  return "innerType" in schema.def ? listKeys(schema.def.innerType as z.ZodType, agents) : [];
}

function requireKnown(key: string, agents: string[]): void {
  const known = listKeys(settingsSchema, agents);
  if (known.includes(key)) return;
  const [, agent] = /^(?:harness|models|efforts)\.(.+)/.exec(key) ?? [];
  throw new AppError(
    "invalid",
    agent ? unknownAgentMessage(agent, agents) : `${key} is not a setting${didYouMean(key, known)}`,
  );
}

export const unsetConfig = command({
  name: "config.unset",
  summary: "Drop a setting that a command made, so that it is inherited again",
  input: z.strictObject({
    ...targetFields,
    key: z.string().trim().min(1).max(200).describe("Such as harness.coding, or harness for every agent"),
  }),
  positional: ["scope", "key"],
  async run(context, { key, ...target }) {
    const config = context.config.current;
    const owner = await requireWritableOwner(context, target);
    const unset = (stored: string): boolean => stored === key || stored.startsWith(`${key}.`);
    const changed = await changeSettings(context, owner, { action: "config.unset", unset });
    // The key is validated last, so that a removed agent's setting can still be unset.
    if (changed.dropped.length === 0) requireKnown(key, [...config.agents.keys()]);
    const file = Object.fromEntries(Object.entries(fileValues(config, owner)).filter(([fileKey]) => unset(fileKey)));
    return { ...changed, key, file };
  },
  text: ({ owner, key, dropped, file }) =>
    lines([
      [dropped.length > 0 ? "Unset " : "No command had set ", code(key), " for ", describeOwner(owner), "."],
      ...(Object.keys(file).length > 0 ? [["config.yaml sets ", describeValues(file)]] : []),
    ]),
});
