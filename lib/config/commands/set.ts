import { z } from "zod";
import { audit } from "#access/audit.ts";
import { keepChannel } from "#access/channels.ts";
import { command, requireGrant } from "#core/command.ts";
import { Fault } from "#core/errors.ts";
import { invalidInput } from "#core/input.ts";
import { code, joined } from "#core/text.ts";
import { HARNESSES } from "#core/words.ts";
import { unknownAgentsIn } from "../agents.ts";
import { opencodeCompaction, piCompaction } from "../blocks/harnesses.ts";
import { memorySettings } from "../blocks/memory.ts";
import { scopeFields } from "../blocks/scopes.ts";
import { fileValues, flatten } from "../layers.ts";
import { describeOwner, ownerFor, targetFields } from "./target.ts";

export const setConfig = command({
  name: "config.set",
  summary: "Change settings for yourself, a channel or the deployment",
  input: z.strictObject({
    ...targetFields,
    ...scopeFields,
    harness: z.record(z.string(), z.enum(HARNESSES)).optional().describe("The harness for one agent"),
    opencode: z.strictObject({ compaction: opencodeCompaction }).optional(),
    pi: z.strictObject({ compaction: piCompaction }).optional(),
    memory: memorySettings.optional(),
  }),
  positional: ["scope"],
  async run(context, { scope, channel, ...settings }) {
    const { db, actor, config } = context;
    const owner = await ownerFor(context, { scope, channel });
    const values = flatten(settings);
    const problems = unknownAgentsIn(settings, config.current.agents);
    if (problems.length > 0) throw invalidInput(problems);
    if (Object.keys(values).length === 0)
      throw new Fault("invalid", "Say what to set, such as --harness.coding opencode.");
    if ((settings.opencode || settings.pi) && scope !== "deployment")
      throw new Fault("invalid", "Compaction is set for the deployment only.");
    if (settings.mode === "bypass") requireGrant(actor, "gate:bypass");

    const file = fileValues(config.current, owner);
    await db.$transaction(async (tx) => {
      if (owner.scope === "channel") await keepChannel(tx, { id: owner.id, name: owner.name, private: false });
      for (const [key, value] of Object.entries(values)) {
        const id = { scope: owner.scope, owner: owner.id, key };
        const row = { value: value as string, fileValue: JSON.stringify(file[key]) ?? null };
        await tx.setting.upsert({ where: { scope_owner_key: id }, create: { ...id, ...row }, update: row });
      }
      await audit(tx, actor, "config.set", { scope, owner: owner.name, values });
    });
    return { owner, values };
  },
  text: ({ owner, values }) => [
    ["Set for ", describeOwner(owner), ": "],
    joined(
      Object.entries(values).map(([key, value]) => [key, " ", code(String(value))]),
      ", ",
    ),
  ],
});
