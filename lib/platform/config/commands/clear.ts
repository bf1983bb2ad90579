import { z } from "zod";
import { command } from "#core/command.ts";
import { changeSettings } from "../settings.ts";
import { describeOwner, requireWritableOwner, targetFields } from "./target.ts";

export const clearConfig = command({
  name: "config.clear",
  summary: "Drop every setting made by command in one scope",
  input: z.strictObject(targetFields),
  positional: ["scope"],
  async run(context, target) {
    const owner = await requireWritableOwner(context, target);
    const { dropped } = await changeSettings(context, owner, { action: "config.clear", unset: () => true });
    return { owner, cleared: dropped.length };
  },
  text: ({ owner, cleared }) => [
    `Cleared ${cleared} ${cleared === 1 ? "setting" : "settings"} for `,
    describeOwner(owner),
    ".",
  ],
});
