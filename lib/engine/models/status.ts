import { z } from "zod";
import { command } from "#core/command.ts";
import { messageOf } from "#core/errors.ts";
import type { Check } from "#core/feature.ts";
import type { Services } from "#core/services.ts";
import { code, lines } from "#core/text.ts";
import { PROVIDER_DEFAULTS } from "#platform/config/builtin-providers.ts";
import { loadLayers } from "#platform/config/layers.ts";
import type { Config } from "#platform/config/load.ts";
import { resolveForAgent } from "#platform/config/resolve.ts";
import { readProviderKey } from "./keys.ts";
import { defaultModelId, findModel, keySourceOf, NO_MODEL, providerNames } from "./providers.ts";

export interface ProviderStatus {
  name: string;
  builtin: boolean;
  /** Null for a provider that needs no key, or takes it from OpenCode. */
  keyVariable: string | null;
  /** Whether a run could start with this provider. */
  ready: boolean;
  problem: string | null;
  defaultModel: string | null;
}

function errorFrom(work: () => unknown): string | null {
  try {
    work();
    return null;
  } catch (error) {
    return messageOf(error);
  }
}

function statusOf(config: Config, name: string): ProviderStatus {
  const source = keySourceOf(config, name);
  const problem = errorFrom(() => readProviderKey(config, source));
  const builtin = PROVIDER_DEFAULTS.get(name);
  const defaultModel = builtin ? `${name}/${builtin.defaultModel}` : null;
  return { name, builtin: !!builtin, keyVariable: source.keyVariable ?? null, ready: !problem, problem, defaultModel };
}

export const listProviders = command({
  name: "providers.list",
  summary: "List the model providers, and whether each one's key is set",
  input: z.strictObject({}),
  async run({ config: { current: config } }) {
    const defaultModel = config.defaults.model ?? defaultModelId(config) ?? null;
    return { defaultModel, providers: providerNames(config).map((name) => statusOf(config, name)) };
  },
  text: ({ providers }) =>
    lines(
      providers.map(({ name, ready, keyVariable }) => [
        code(name),
        ready ? " ready" : " no key",
        keyVariable ? ` (${keyVariable})` : "",
      ]),
    ),
});

/** Returns a check for each agent's default model and fallbacks, without calling any provider. */
export async function checkModels({ db, config: { current: config } }: Services): Promise<Check[]> {
  const layers = await loadLayers(db, config, {});
  const checks = new Map<string, Check>();
  for (const agent of config.agents.values()) {
    const primary = resolveForAgent(layers, agent.name).model?.value ?? defaultModelId(config);
    if (!primary) return [{ name: "model", ok: false, detail: "No provider has a key.", cure: NO_MODEL }];
    for (const id of [primary, ...(agent.fallbacks ?? [])]) {
      const cure = errorFrom(() => {
        const model = findModel(config, id);
        readProviderKey(config, model);
        if (model.card.wire !== findModel(config, primary).card.wire)
          throw new Error(`A fallback for ${primary} must be on its wire. Choose another.`);
      });
      checks.set(id, {
        name: `model ${id}`,
        ok: !cure,
        detail: cure ? "No run can use it." : "Ready.",
        cure: cure ?? undefined,
      });
    }
  }
  return [...checks.values()];
}
