import { z } from "zod";
import { audit } from "#access/audit.ts";
import { command } from "#core/command.ts";
import { describeOwner, ownerFor, targetFields } from "./target.ts";

export const clearConfig = command({
  name: "config.clear",
  summary: "Drop every setting made by command in one scope",
  input: z.strictObject(targetFields),
  positional: ["scope"],
  async run(context, target) {
    const owner = await ownerFor(context, target);
    return context.db.$transaction(async (tx) => {
      const { count } = await tx.setting.deleteMany({ where: { scope: owner.scope, owner: owner.id } });
      await audit(tx, context.actor, "config.clear", { scope: target.scope, owner: owner.name });
      return { owner, cleared: count };
    });
  },
  text: ({ owner, cleared }) => [
    `Cleared ${cleared} ${cleared === 1 ? "setting" : "settings"} for `,
    describeOwner(owner),
    ".",
  ],
});
