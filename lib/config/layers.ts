import type { Scope } from "#core/words.ts";
import type { Tx } from "#db/driver.ts";
import type { Config } from "./load.ts";

/** One scope's settings, by dotted key. */
export type Values = Record<string, unknown>;

/** Whose settings: a user, a channel or the deployment. */
export interface Owner {
  scope: Scope;
  id: string;
  name: string;
}

export const DEPLOYMENT: Owner = { scope: "defaults", id: "", name: "deployment" };

export interface Layer {
  owner: Owner;
  file: Values;
  /** Set by command. These beat the file. */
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

export function fileValues(config: Config, { scope, id, name }: Owner): Values {
  if (scope !== "defaults") {
    const entries = Object.entries(scope === "user" ? config.users : config.channels);
    const isOwner = (key: string): boolean => key === id || key.replace(/^#/, "").toLowerCase() === name.toLowerCase();
    return flatten(entries.find(([key]) => isOwner(key))?.[1] ?? {});
  }
  const ofAgents = [...config.agents.values()].map(({ name: agent, harness, model, effort, mode }) =>
    flatten({
      harness: { [agent]: harness },
      models: { [agent]: model },
      efforts: { [agent]: effort },
      modes: { [agent]: mode },
    }),
  );
  const compaction = { opencode: { compaction: config.opencode.compaction }, pi: { compaction: config.pi.compaction } };
  return Object.assign(
    flatten({ ...config.defaults, ...compaction, memory: config.memory }),
    ...ofAgents,
    flatten({ harness: config.harness }),
  );
}

type Named = { id: string; name: string };

/** The layers that apply to a person in a channel, strongest first. */
export async function loadLayers(
  db: Tx,
  config: Config,
  { user, channel }: { user?: Named; channel?: Named | null },
): Promise<Layer[]> {
  const owners: Owner[] = [
    ...(user ? [{ scope: "user" as const, id: user.id, name: user.name }] : []),
    ...(channel ? [{ scope: "channel" as const, id: channel.id, name: channel.name }] : []),
    DEPLOYMENT,
  ];
  const rows = await db.setting.findMany({ where: { OR: owners.map(({ scope, id }) => ({ scope, owner: id })) } });
  return owners.map((owner) => ({
    owner,
    file: fileValues(config, owner),
    stored: Object.fromEntries(rows.filter(({ scope }) => scope === owner.scope).map(({ key, value }) => [key, value])),
  }));
}
