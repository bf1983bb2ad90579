import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { lines } from "#core/text.ts";
import { flatten } from "../layers.ts";
import { changeSettings, settingsSchema } from "../settings.ts";
import { describeOwner, describeValues, requireWritableOwner, targetFields } from "./target.ts";

export const setConfig = command({
  name: "config.set",
  summary: "Change settings for yourself or, with config:write, for a channel or the deployment",
  input: z.strictObject({ ...targetFields, ...settingsSchema.shape }),
  positional: ["scope"],
  async run(context, { scope, channel, ...set }) {
    const owner = await requireWritableOwner(context, { scope, channel });
    if (Object.keys(flatten(set)).length === 0)
      throw new AppError("invalid", "Say what to set, such as --harness.coding opencode.");
    return changeSettings(context, owner, { action: "config.set", set });
  },
  text({ owner, values, settings }) {
    const others = Object.fromEntries(Object.entries(settings).filter(([key]) => !(key in values)));
    return lines([
      ["Set for ", describeOwner(owner), ": ", describeValues(values)],
      ...(Object.keys(others).length > 0 ? [["Still set: ", describeValues(others)]] : []),
    ]);
  },
});
