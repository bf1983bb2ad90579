import type { Services } from "#core/services.ts";
import { audit } from "#platform/access/audit.ts";
import { revokeAllInviterAccess } from "#platform/access/privileges.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { dropSupersededBudgets } from "./budgets.ts";
import { DEPLOYMENT, fileValues, type Owner } from "./layers.ts";
import type { Config } from "./load.ts";
import { dropSupersededOverrides } from "./overrides.ts";
import { lockSettings } from "./sql.ts";

const THE_FILE = { name: "config.yaml" };

export interface Superseded {
  owner: Owner;
  key: string;
}

/**
 * Keeps an owner's stored settings after a rename. The new name may match other entries in the config file, which
 * `dropSuperseded` would otherwise mistake for an edit.
 */
export async function keepSettingsAfterRename(tx: DbClient, config: Config, owner: Owner): Promise<void> {
  const file = fileValues(config, owner);
  const where = { scope: owner.scope, owner: owner.id };
  for (const { key } of await tx.setting.findMany({ where }))
    await tx.setting.updateMany({ where: { ...where, key }, data: { fileValue: JSON.stringify(file[key]) ?? null } });
}

/**
 * Deletes each stored setting whose value in the config file has changed since it was stored, so the later change wins.
 */
async function dropSuperseded(tx: DbClient, config: Config): Promise<Superseded[]> {
  await lockSettings(tx);
  const budgets = (await dropSupersededBudgets(tx, config)).map((key) => `budgets ${key}`);
  const overrides = await dropSupersededOverrides(tx, config);
  const dropped: Superseded[] = [...budgets, ...overrides].map((key) => ({ owner: DEPLOYMENT, key }));
  const rows = await tx.setting.findMany();
  if (rows.length === 0) return dropped;
  const named = { where: { id: { in: rows.map(({ owner }) => owner) } }, select: { id: true, name: true } };
  const owners: Owner[] = [
    DEPLOYMENT,
    ...(await tx.user.findMany(named)).map((user) => ({ scope: "user" as const, ...user })),
    ...(await tx.channel.findMany(named)).map((channel) => ({ scope: "channel" as const, ...channel })),
  ];

  for (const owner of owners) {
    const file = fileValues(config, owner);
    const { scope, id, name } = owner;
    for (const { key, value, fileValue } of rows.filter((row) => row.scope === scope && row.owner === id)) {
      if (fileValue === (JSON.stringify(file[key]) ?? null)) continue;
      await tx.setting.delete({ where: { scope_owner_key: { scope, owner: id, key } } });
      const detail = { scope, owner: name, file: { [key]: file[key] ?? null }, was: { [key]: value } };
      await audit(tx, THE_FILE, "config.drop", detail);
      dropped.push({ owner, key });
    }
  }
  return dropped;
}

/** Brings the database in line with a config file that is about to take effect. */
export async function adoptConfigFile(
  { repoRightsOf }: Pick<Services, "repoRightsOf">,
  tx: DbClient,
  current: Config,
): Promise<{ dropped: Superseded[]; signedOut?: string[] }> {
  const dropped = await dropSuperseded(tx, current);
  const signedOut = await revokeAllInviterAccess({ db: tx, config: { current }, repoRightsOf }, THE_FILE);
  return { dropped, ...(signedOut.length > 0 && { signedOut }) };
}
