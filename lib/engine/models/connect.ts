import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { code } from "#core/text.ts";
import { requireAdmin } from "#platform/access/users.ts";
import { DEPLOYMENT } from "#platform/config/layers.ts";
import { savableSecret, saveVariable } from "#platform/config/save-variable.ts";
import { changeSettings } from "#platform/config/settings.ts";
import { probeModel } from "./probe.ts";
import { modelName, modelsOfProvider, statusOf } from "./status.ts";

export const connectProvider = command({
  name: "providers.connect",
  summary: "Test a provider's key, save it in .env.local, and make its model the default (admins only)",
  input: z.strictObject({
    provider: z.string().trim().min(1).max(100).describe("A name from `providers list`"),
    key: savableSecret.describe("The API key. The CLI reads it from stdin, which keeps it out of your shell's history"),
    model: modelName.optional().describe("The model to test and use. By default, the provider's usual one"),
  }),
  positional: ["provider"],
  stdin: "key",
  async run(context, { provider, key, model }) {
    requireAdmin(context.actor, "save a provider's key");
    const config = context.config.current;
    const chosen = model ? [model.startsWith(`${provider}/`) ? model : `${provider}/${model}`] : [];
    const [id = ""] = modelsOfProvider(config, provider, chosen);
    const variable = statusOf(config, provider).keyVariable;
    if (!variable)
      throw new AppError("invalid", `${provider} takes no key from a variable. Name one in its apiKeyEnv.`);
    await saveVariable(context, variable, key, async (trial) => {
      const problem = await probeModel(trial.config.current, id);
      if (problem) throw new AppError("invalid", `${id} did not pass the test, so nothing was saved. ${problem}`);
    });
    await changeSettings(context, DEPLOYMENT, { action: "config.set", set: { model: id } });
    return { model: id, variable };
  },
  text: ({ model, variable }) => [
    [code(model), " works, and is now the default. Its key is in this node's .env.local, as ", code(variable), "."],
  ],
});
