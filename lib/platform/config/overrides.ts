// Three parts of the config can also be set by command. They are stored as settings, and laid over what the files say.
import { hash } from "node:crypto";
import type { Context } from "#core/command.ts";
import { logError } from "#core/log.ts";
import { serialByKey } from "#core/serial.ts";
import type { Services } from "#core/services.ts";
import { audit } from "#platform/access/audit.ts";
import { announceAccessChange } from "#platform/access/changes.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Rule } from "./blocks/permission.ts";
import type { Config } from "./load.ts";
import { readDraft } from "./rules-text.ts";
import { lockSettings } from "./sql.ts";

export const OVERRIDES_CHANGED = "config:overrides";

/** They have an owner of their own, so that `config clear deployment` cannot drop the gate's rules by accident. */
const ROWS = { scope: "defaults", owner: "overrides" } as const;

export type OverrideKey = "permission" | "groupsClaim" | "traceEndpoint";

interface Overridable {
  /** Returns the part of the files' config that the override replaces. */
  read(files: Config): unknown;
  apply(config: Config, value: string): Config;
}

/** Stored rules can become invalid when an upgrade renames a tool. Ignoring them would let calls through. */
function readStoredRules(text: string): Rule[] {
  try {
    return readDraft(text);
  } catch (error) {
    logError("the adopted rules are no longer valid, so every call is refused until an admin fixes them")(error);
    return [{ tool: "*", pattern: "*", effect: "deny" }];
  }
}

const OVERRIDABLE: Record<OverrideKey, Overridable> = {
  permission: {
    read: ({ permission }) => permission,
    apply: (config, text) => ({ ...config, permission: readStoredRules(text) }),
  },
  groupsClaim: {
    read: ({ signIn }) => [signIn.oidc?.issuer, signIn.oidc?.groupsClaim],
    apply: ({ signIn, ...config }, groupsClaim) => ({
      ...config,
      signIn: { ...signIn, oidc: signIn.oidc && { ...signIn.oidc, groupsClaim } },
    }),
  },
  traceEndpoint: {
    read: ({ variables }) => [variables.OTEL_EXPORTER_OTLP_ENDPOINT, variables.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT],
    apply: (config, address) => ({
      ...config,
      variables: { ...config.variables, OTEL_EXPORTER_OTLP_ENDPOINT: address },
    }),
  },
};

/** Returns the config as the files alone give it. */
export const withoutOverrides = (config: Config): Config => config.overridden?.files ?? config;

/** It is a hash, because a collector's address can hold a credential. */
const fingerprint = (config: Config, key: OverrideKey): string =>
  hash("sha256", JSON.stringify(OVERRIDABLE[key].read(withoutOverrides(config))));

const inTurn = serialByKey();

/** Makes this node use the stored overrides, on top of `files` or else of the files that it read last. */
export function applyConfig(services: Services, files?: Config): Promise<void> {
  return inTurn("config", async () => {
    const rows = await services.db.setting.findMany({ where: ROWS });
    const base = files ?? withoutOverrides(services.config.current);
    const values = Object.fromEntries(rows.map(({ key, value }) => [key, String(value)]));
    let config = base;
    for (const { key, value } of rows) config = OVERRIDABLE[key as OverrideKey].apply(config, String(value));
    services.config.current = rows.length > 0 ? { ...config, overridden: { files: base, values } } : base;
  });
}

/** Applies the config as `applyConfig` does, on a server that is already running. */
export async function switchConfig(services: Services, files?: Config): Promise<void> {
  await applyConfig(services, files);
  announceAccessChange(services);
  for (const feature of services.features) await feature.configChanged?.(services);
}

interface OverrideChange {
  key: OverrideKey;
  /** Undefined goes back to what the files say. */
  value: string | undefined;
  /** The action's name in the audit log. */
  action: string;
  /** Runs under the lock, with the stored value. It throws to refuse the change. */
  check?(stored: string | undefined): void;
}

/** Stores or removes an override, audits it, and applies it on every node. */
export async function changeOverride(context: Context, { key, value, action, check }: OverrideChange): Promise<void> {
  await context.db.$transaction(async (tx) => {
    await lockSettings(tx);
    const where = { ...ROWS, key };
    const was = (await tx.setting.findFirst({ where }))?.value as string | undefined;
    if (was === value) return;
    check?.(was);
    await tx.setting.deleteMany({ where });
    if (value !== undefined)
      await tx.setting.create({ data: { ...where, value, fileValue: fingerprint(context.config.current, key) } });
    await audit(tx, context.actor, action, { [key]: value ?? null, was: was ?? null });
  });
  await switchConfig(context);
  context.bus.publish(OVERRIDES_CHANGED);
}

/** Deletes each override whose part of the files has changed since it was stored, and returns their keys. */
export async function dropSupersededOverrides(tx: DbClient, config: Config): Promise<string[]> {
  const rows = await tx.setting.findMany({ where: ROWS });
  const stale = rows.filter(({ key, fileValue }) => fileValue !== fingerprint(config, key as OverrideKey));
  for (const { key, value } of stale) {
    await tx.setting.deleteMany({ where: { ...ROWS, key } });
    await audit(tx, { name: "config.yaml" }, "config.drop", { scope: ROWS.scope, was: { [key]: value } });
  }
  return stale.map(({ key }) => key);
}
