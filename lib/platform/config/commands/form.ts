import { z } from "zod";
import { type Context, command, hasGrant } from "#core/command.ts";
import { HARNESSES } from "#core/constants.ts";
import { parseInput } from "#core/input.ts";
import type { Agent } from "../agents.ts";
import { opencodeCompaction, piCompaction } from "../blocks/harnesses.ts";
import {
  type Layer,
  loadLayersWithDefaults,
  loadOwnerLayers,
  nest,
  visibleLayers,
  withUsableModes,
} from "../layers.ts";
import { type Resolved, resolve, resolveForAgent } from "../resolve.ts";
import { changeSettings, knownNames, settingsSchema, toFormText } from "../settings.ts";
import { requireWritableOwner, resolveOwner, targetFields } from "./target.ts";

export interface FormField {
  /** What a command has set in this scope, as typed. */
  stored: string;
  effective?: Resolved<unknown>;
  /** The value that would apply if this scope stored nothing. */
  inherited?: Resolved<unknown>;
}

const COMPACTION = { pi: piCompaction, opencode: opencodeCompaction };
const PLAIN_KEYS = [
  ...["agent", "repo", "model", "effort", "mode", "instructions"],
  ...HARNESSES.flatMap((name) => Object.keys(COMPACTION[name].shape).map((key) => `${name}.compaction.${key}`)),
];

function buildFields(layers: Layer[], agents: string[]): Record<string, FormField> {
  const resolveAll = (from: Layer[]): Record<string, Resolved<unknown> | undefined> =>
    Object.fromEntries([
      ...PLAIN_KEYS.map((key) => [key, resolve(key === "instructions" ? from.slice(0, 1) : from, key)]),
      ...agents.flatMap((agent) => {
        const { harness, model, effort } = resolveForAgent(from, agent);
        return Object.entries({ harness, models: model, efforts: effort }).map(([key, found]) => [
          `${key}.${agent}`,
          found,
        ]);
      }),
    ]);
  const inherited = resolveAll(layers.map((layer, index) => (index === 0 ? { ...layer, stored: {} } : layer)));
  return Object.fromEntries(
    Object.entries(resolveAll(layers)).map(([key, effective]) => [
      key,
      { stored: toFormText(layers[0]?.stored[key]), effective, inherited: inherited[key] },
    ]),
  );
}

/** Lists the users whose personal settings override a channel's. */
async function listOverriders({
  db,
  config,
  actor,
}: Context): Promise<{ name: string; settings: [string, string][] }[]> {
  const users = await db.user.findMany({ where: { disabledAt: null }, orderBy: { name: "asc" } });
  const layers = await loadOwnerLayers(
    db,
    config.current,
    users.map(({ id, name }) => ({ scope: "user", id, name })),
  );
  return visibleLayers(actor, layers)
    .map(({ owner, file, stored }) => ({
      name: owner.name,
      settings: Object.entries({ ...file, ...stored })
        .filter(([key]) => key !== "instructions" && !key.startsWith("memory."))
        .map(([key, value]): [string, string] => [key, toFormText(value)]),
    }))
    .filter(({ settings }) => settings.length > 0);
}

export const viewForm = command({
  name: "settings.view",
  summary: "One scope's settings, for its form",
  internal: true,
  input: z.strictObject(targetFields),
  async run(context, target) {
    const config = context.config.current;
    const owner = await resolveOwner(context, target);
    const { agents, repos } = await knownNames(context);
    const mayEdit = owner.scope === "user" || hasGrant(context.actor, "config:write");
    // An agent that only starts other agents has no harness or model of its own.
    const hasModel = ({ base }: Agent): boolean => !context.workflows.has(base);
    const layers = visibleLayers(context.actor, await loadLayersWithDefaults(context.db, config, owner));
    return {
      owner,
      mayEdit,
      mayBypass: hasGrant(context.actor, "gate:bypass"),
      fields: buildFields(owner.scope === "user" ? withUsableModes(context.actor, layers) : layers, agents),
      agents: [...config.agents.values()].map((agent) => ({
        name: agent.name,
        summary: agent.summary,
        hasModel: hasModel(agent),
      })),
      repos,
      models: Object.entries(config.providers).flatMap(([provider, { models = {} }]) =>
        Object.keys(models).map((name) => `${provider}/${name}`),
      ),
      overriders: owner.scope === "channel" && mayEdit ? await listOverriders(context) : undefined,
    };
  },
});

const formValues = z.record(z.string().max(200), z.string());

export const saveForm = command({
  name: "settings.save",
  summary: "`config set` and `config unset` in one step, unless someone else has changed the same keys",
  internal: true,
  input: z.strictObject({ ...targetFields, values: formValues, seen: formValues }),
  async run(context, { values, seen, ...target }) {
    const owner = await requireWritableOwner(context, target);
    const set = parseInput(
      settingsSchema,
      nest(Object.fromEntries(Object.entries(values).filter(([, value]) => value))),
    );
    return changeSettings(context, owner, { action: "config.set", set, unset: (key) => values[key] === "", seen });
  },
});
