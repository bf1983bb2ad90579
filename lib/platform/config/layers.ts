import { type Actor, hasGrant } from "#core/command.ts";
import type { Scope } from "#core/constants.ts";
import { isHiddenRepo } from "#platform/access/repo-rights.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Config } from "./load.ts";

/** One scope's settings, by dotted key. */
export type Values = Record<string, unknown>;

/** The owner of a set of settings: a user, a channel or the deployment. */
export interface Owner {
  scope: Scope;
  id: string;
  name: string;
}

export const DEPLOYMENT: Owner = { scope: "defaults", id: "", name: "deployment" };

export interface Layer {
  owner: Owner;
  file: Values;
  /** The values set by command, which override the file. */
  stored: Values;
}

export function flatten(value: object, prefix = ""): Values {
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, inner]) => {
      if (inner === undefined) return [];
      const nested = typeof inner === "object" && inner !== null && !Array.isArray(inner);
      return nested ? Object.entries(flatten(inner, `${prefix}${key}.`)) : [[prefix + key, inner]];
    }),
  );
}

/** Whether a key under `users` or `channels` in the config file refers to this user or channel. */
export function isNamedBy(key: string, { id, name }: Named): boolean {
  return key === id || key.replace(/^#/, "").toLowerCase() === name.toLowerCase();
}

/** The inverse of `flatten`. */
export function nest(values: Values): Values {
  const groups = Map.groupBy(Object.entries(values), ([key]) => key.split(".", 1)[0] ?? "");
  return Object.fromEntries(
    [...groups].map(([head, entries]) => {
      const inner = Object.fromEntries(entries.map(([key, value]) => [key.slice(head.length + 1), value]));
      return [head, Object.hasOwn(values, head) ? values[head] : nest(inner)];
    }),
  );
}

export function fileValues(config: Config, owner: Owner): Values {
  const { scope } = owner;
  if (scope !== "defaults") {
    const entries = Object.entries(scope === "user" ? config.users : config.channels);
    // An owner may be listed both by name and by id. All entries apply, and the entry by id wins.
    const matching = entries.filter(([key]) => isNamedBy(key, owner)).map(([, values]) => values);
    const byId = entries.find(([key]) => key === owner.id)?.[1] ?? {};
    return Object.assign({}, ...[...matching, byId].map((values) => flatten(values)));
  }
  const agentValues = [...config.agents.values()].map(({ name: agent, harness, model, effort, mode }) =>
    flatten({
      harness: { [agent]: harness },
      models: { [agent]: model },
      efforts: { [agent]: effort },
      modes: { [agent]: mode },
    }),
  );
  return Object.assign(
    flatten({ ...config.defaults, opencode: config.opencode, pi: config.pi, memory: config.memory }),
    ...agentValues,
    flatten({ harness: config.harness }),
  );
}

/** Leaves out a `repo` setting that names a repo which the actor may not know of. */
export function visibleValues(actor: Actor, values: Values): Values {
  const { repo, ...others } = values;
  return typeof repo === "string" && isHiddenRepo(actor, repo) ? others : values;
}

export function visibleLayers(actor: Actor, layers: Layer[]): Layer[] {
  return layers.map(({ owner, file, stored }) => ({
    owner,
    file: visibleValues(actor, file),
    stored: visibleValues(actor, stored),
  }));
}

/** Returns the layers with `default` in place of each `bypass`, if the actor's runs may not use that mode. */
export function withUsableModes(actor: Actor, layers: Layer[]): Layer[] {
  if (hasGrant(actor, "gate:bypass")) return layers;
  const lower = (values: Values): Values =>
    Object.fromEntries(
      Object.entries(values).map(([key, value]) => [
        key,
        /^modes?(\.|$)/.test(key) && value === "bypass" ? "default" : value,
      ]),
    );
  return layers.map(({ owner, file, stored }) => ({ owner, file: lower(file), stored: lower(stored) }));
}

type Named = { id: string; name: string };

/** Loads the layers that apply to a user in a channel, highest priority first. */
export async function loadLayers(
  db: DbClient,
  config: Config,
  { user, channel }: { user?: Named; channel?: Named | null },
): Promise<Layer[]> {
  const owners: Owner[] = [
    ...(user ? [{ scope: "user" as const, id: user.id, name: user.name }] : []),
    ...(channel ? [{ scope: "channel" as const, id: channel.id, name: channel.name }] : []),
    DEPLOYMENT,
  ];
  return loadOwnerLayers(db, config, owners);
}

export async function loadOwnerLayers(db: DbClient, config: Config, owners: Owner[]): Promise<Layer[]> {
  const rows = await db.setting.findMany({ where: { OR: owners.map(({ scope, id }) => ({ scope, owner: id })) } });
  return owners.map((owner) => ({
    owner,
    file: fileValues(config, owner),
    stored: Object.fromEntries(
      rows.filter((row) => row.scope === owner.scope && row.owner === owner.id).map(({ key, value }) => [key, value]),
    ),
  }));
}

/** Loads one owner's layer, followed by the deployment's. */
export function loadLayersWithDefaults(db: DbClient, config: Config, owner: Owner): Promise<Layer[]> {
  return loadOwnerLayers(db, config, owner.scope === "defaults" ? [owner] : [owner, DEPLOYMENT]);
}
