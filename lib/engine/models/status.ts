import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError, messageOf } from "#core/errors.ts";
import type { Check } from "#core/feature.ts";
import type { Services } from "#core/services.ts";
import { notOneOf } from "#core/suggest.ts";
import { code, lines, outcome } from "#core/text.ts";
import { builtinProvider, PROVIDER_DEFAULTS } from "#platform/config/builtin-providers.ts";
import { loadLayers } from "#platform/config/layers.ts";
import type { Config } from "#platform/config/load.ts";
import { resolve, resolveForAgent } from "#platform/config/resolve.ts";
import { readCredentials } from "./keys.ts";
import { probeModel } from "./probe.ts";
import { defaultModelId, findModel, keySourceOf, NO_MODEL, onlyModelOf, providerNames } from "./providers.ts";

const READY = "Ready. It answered a test call with a tool call.";

export interface ProviderStatus {
  name: string;
  builtin: boolean;
  /** Null for a provider that needs no key, takes it from OpenCode, or uses a cloud identity. */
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

function defaultModelOf(config: Config, name: string): string | null {
  const builtin = builtinProvider(name, config.providers[name]);
  return builtin ? `${name}/${builtin.defaultModel}` : (onlyModelOf(config, name) ?? null);
}

export function statusOf(config: Config, name: string): ProviderStatus {
  const source = keySourceOf(config, name);
  const defaultModel = defaultModelOf(config, name);
  const problem = errorFrom(() => {
    readCredentials(config, source);
    if (PROVIDER_DEFAULTS.get(name)?.addressEnv && defaultModel) findModel(config, defaultModel);
  });
  return {
    name,
    builtin: !!builtinProvider(name, config.providers[name]),
    keyVariable: source.keyVariable ?? null,
    ready: !problem,
    problem,
    defaultModel,
  };
}

/** Returns the models to pick from: those that the config lists, and the usual model of each provider with a key. */
export function offeredModels(config: Config): string[] {
  const ready = providerNames(config).filter((name) => statusOf(config, name).ready);
  const listed = (name: string): string[] =>
    Object.keys(config.providers[name]?.models ?? {}).map((id) => `${name}/${id}`);
  return [...new Set(ready.flatMap((name) => [...listed(name), defaultModelOf(config, name) ?? []].flat()))];
}

/** Returns the model that every agent's runs would get by default, or undefined if some could not start. */
export async function workingDefaultModel(services: Services): Promise<string | undefined> {
  const config = services.config.current;
  const ids = (await modelsInUse(services))?.map(({ primary }) => primary) ?? [];
  return ids.every((id) => !errorFrom(() => readCredentials(config, findModel(config, id)))) ? ids[0] : undefined;
}

export const listProviders = command({
  name: "providers.list",
  summary: "List the model providers, and whether each one's key is set",
  input: z.strictObject({}),
  async run({ db, config: { current: config } }) {
    const defaultModel =
      resolve<string>(await loadLayers(db, config, {}), "model")?.value ?? defaultModelId(config) ?? null;
    return { defaultModel, providers: providerNames(config).map((name) => statusOf(config, name)) };
  },
  table: ({ providers }) =>
    providers.map(({ name, ready, keyVariable, defaultModel }) => ({
      name,
      status: ready ? "ready" : "no key",
      key: keyVariable,
      "usual model": defaultModel,
    })),
  text: ({ providers }) =>
    lines(
      providers.map(({ name, ready, keyVariable }) => [
        code(name),
        ready ? " ready" : " no key",
        keyVariable ? ` (${keyVariable})` : "",
      ]),
    ),
});

/** Returns each agent's default model with its fallbacks, or undefined if an agent has no model. */
async function modelsInUse({
  db,
  config: { current: config },
}: Services): Promise<{ id: string; primary: string }[] | undefined> {
  const layers = await loadLayers(db, config, {});
  const uses = [];
  for (const agent of config.agents.values()) {
    const primary = resolveForAgent(layers, agent.name).model?.value ?? defaultModelId(config);
    if (!primary) return undefined;
    uses.push(...[primary, ...(agent.fallbacks ?? [])].map((id) => ({ id, primary })));
  }
  return uses;
}

/** Calls each agent's default model and fallbacks once. */
export async function checkModels(services: Services): Promise<Check[]> {
  const config = services.config.current;
  const uses = await modelsInUse(services);
  if (!uses) return [{ name: "model", ok: false, detail: "No provider has a key.", cure: NO_MODEL }];
  return Promise.all(
    [...Map.groupBy(uses, ({ id }) => id)].map(async ([id, usesOfModel]) => {
      const misplaced = errorFrom(() => {
        for (const { primary } of usesOfModel)
          if (findModel(config, id).card.wire !== findModel(config, primary).card.wire)
            throw new Error(`A fallback for ${primary} must be on its wire. Choose another.`);
      });
      const cure = misplaced ?? (await probeModel(config, id)) ?? undefined;
      return { name: `model ${id}`, ok: !cure, detail: cure ? "No run can use it." : READY, cure };
    }),
  );
}

/** Returns the models to test for a provider: those in use, or else those in the config, or else its default. */
export function modelsOfProvider(config: Config, name: string, inUse: readonly string[]): string[] {
  const known = providerNames(config);
  if (!known.includes(name)) throw new AppError("invalid", notOneOf(name, "a provider", "providers", known));
  const found = [
    inUse.filter((id) => id.startsWith(`${name}/`)),
    Object.keys(config.providers[name]?.models ?? {}).map((model) => `${name}/${model}`),
    [defaultModelOf(config, name) ?? []].flat(),
  ].find((ids) => ids.length > 0);
  if (!found)
    throw new AppError("invalid", `${name} lists no models. Name one, as in \`providers test ${name}/<model>\`.`);
  return found;
}

/** A model as someone types it, with or without its provider. */
export const modelName: z.ZodString = z.string().trim().min(1).max(300);

export const testProviders = command({
  name: "providers.test",
  summary: "Make one small real call with a tool, to check that a model works",
  input: z.strictObject({
    model: modelName.optional().describe("A model or a provider. By default, the models that agents use"),
  }),
  positional: ["model"],
  grant: "config:write",
  async run(context, { model }) {
    const config = context.config.current;
    const inUse = [...new Set((await modelsInUse(context))?.map(({ id }) => id))];
    const ids = !model ? inUse : model.includes("/") ? [model] : modelsOfProvider(config, model, inUse);
    if (ids.length === 0) throw new AppError("setup", NO_MODEL);
    const models = await Promise.all(ids.map(async (id) => ({ id, problem: await probeModel(config, id) })));
    return { ok: models.every(({ problem }) => !problem), models };
  },
  text: ({ models }) =>
    lines(
      models.map(({ id, problem }) => [
        outcome(!problem, problem ? "FAIL  " : "ok    "),
        code(id),
        ": ",
        problem ?? READY,
      ]),
    ),
  failed: ({ ok }) => !ok,
});
