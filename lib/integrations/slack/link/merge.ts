import { AppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { personAccount } from "#engine/runs/budgets.ts";
import { moveSpend } from "#engine/runs/monthly-spend.ts";
import { moveAccounts } from "#features/connectors/account.ts";
import { withGroupGrants } from "#platform/access/groups.ts";
import { hasPrivilegesOf } from "#platform/access/privileges.ts";
import { fileValues } from "#platform/config/layers.ts";
import type { Config } from "#platform/config/load.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { User } from "#platform/db/generated/client.ts";
import { lockUserRows, moveUserRows } from "../sql.ts";

/**
 * Merges user settings. If both users set a key, the later change wins. The removed user's config.yaml values are kept
 * too.
 */
async function moveSettings(tx: DbClient, config: Config, from: User, into: User): Promise<void> {
  const scope = "user";
  const inFile = fileValues(config, { scope, ...into });
  const rows = await tx.setting.findMany({
    where: { scope, owner: { in: [from.id, into.id] } },
    orderBy: { updatedAt: "asc" },
  });
  const kept = new Map([
    ...Object.entries(fileValues(config, { scope, ...from })).filter(([key]) => !(key in inFile)),
    ...rows.map(({ key, value }): [string, unknown] => [key, value]),
  ]);
  await tx.setting.deleteMany({ where: { scope, owner: { in: [from.id, into.id] } } });
  await tx.setting.createMany({
    data: [...kept].map(([key, value]) => ({
      scope,
      owner: into.id,
      key,
      value: value as string,
      fileValue: JSON.stringify(inFile[key]) ?? null,
    })),
  });
}

/** Moves everything that one user owns to another user, and deletes the first. */
export async function mergeUsers(services: Services, tx: DbClient, fromId: string, intoId: string): Promise<void> {
  const config = services.config.current;
  // The lock blocks new runs, because a run's row references its requester.
  await lockUserRows(tx, fromId, intoId);
  const from = await tx.user.findUniqueOrThrow({ where: { id: fromId } });
  const into = await tx.user.findUniqueOrThrow({ where: { id: intoId } });
  // A live run keeps its requester in memory, and would keep writing rows for the deleted user.
  if (await tx.run.count({ where: { requesterId: from.id, endedAt: null } }))
    throw new AppError("conflict", `${from.name} has a live run. Try again when it has ended.`);
  // The inviter may have kept access to an invited account, so that account must not gain grants.
  const held = (user: User): Promise<User> => withGroupGrants({ db: tx, config: { current: config } }, user);
  if (from.invitedBy || (into.invitedBy && !hasPrivilegesOf(await held(into), await held(from))))
    throw new AppError(
      "forbidden",
      `${from.invitedBy ? from.name : into.name} was invited by someone who is not an admin, and may not gain grants by linking.`,
    );

  await moveAccounts(services, tx, fromId, intoId);
  await moveUserRows(tx, fromId, intoId);
  await moveSettings(tx, config, from, into);
  await moveSpend(tx, personAccount(from).id, personAccount(into).id);
  const data = {
    admin: from.admin || into.admin,
    admitted: from.admitted || into.admitted,
    grants: [...new Set([...into.grants, ...from.grants])],
  };
  await tx.user.update({ where: { id: into.id }, data });
  await tx.user.updateMany({ where: { invitedBy: from.id }, data: { invitedBy: into.id } });
  await tx.user.delete({ where: { id: from.id } });
}
