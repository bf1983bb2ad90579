import { stringify } from "yaml";
import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { requireAdmin } from "#platform/access/users.ts";
import { changeOverride } from "#platform/config/overrides.ts";
import { readDraft, readRulesText } from "#platform/config/rules-text.ts";
import { DEFAULT_CALLS, draftField } from "../replay/commands.ts";

interface RulesInForce {
  /** The `permission` block, as YAML. */
  text: string;
  source: "command" | "file";
  /** How many calls a replay tries by default. */
  limit: number;
}

async function loadRules({ config, env }: Context): Promise<RulesInForce> {
  const adopted = config.current.overridden?.values.permission;
  const text = adopted ?? (await readRulesText(env.configFile));
  return { text, source: adopted === undefined ? "file" : "command", limit: DEFAULT_CALLS };
}

export const showRules = command({
  name: "gate.rules",
  summary: "Show the rules that the gate uses",
  input: z.strictObject({}),
  run: loadRules,
  text: ({ text, source }) =>
    `# ${source === "file" ? "From config.yaml" : "Adopted by an admin, in place of config.yaml's"}\n${text.trimEnd()}`,
});

export const adoptRules = command({
  name: "gate.adopt",
  summary: "Use a draft as the gate's rules, in place of those in config.yaml (admins only)",
  input: z.strictObject({
    permission: draftField,
    seen: z
      .string()
      .optional()
      .describe("The text of `gate rules` that the draft began from. If it has changed, nothing is adopted"),
  }),
  positional: ["permission"],
  stdin: "permission",
  async run(context, { permission, seen }) {
    requireAdmin(context.actor, "change the gate's rules");
    const text = typeof permission === "string" ? permission : stringify(permission, { lineWidth: 0 });
    // An empty pipe must not remove every rule.
    if (!text.trim()) throw new AppError("invalid", "The draft is empty. To have no rules, adopt `permission: {}`.");
    readDraft(text);
    const inFile = await readRulesText(context.env.configFile);
    await changeOverride(context, {
      key: "permission",
      value: text,
      action: "gate.adopt",
      check(stored = inFile) {
        if (seen !== undefined && seen !== stored)
          throw new AppError("conflict", "The rules have changed since this draft began, so it was not adopted.");
      },
    });
    return loadRules(context);
  },
  text: () => "Adopted. The rules apply from each run's next call. `gate revert` goes back to those in config.yaml.",
});

export const revertRules = command({
  name: "gate.revert",
  summary: "Go back to the rules in config.yaml (admins only)",
  input: z.strictObject({}),
  async run(context) {
    requireAdmin(context.actor, "change the gate's rules");
    await changeOverride(context, { key: "permission", value: undefined, action: "gate.revert" });
    return loadRules(context);
  },
  text: () => "The gate uses the rules in config.yaml.",
});
