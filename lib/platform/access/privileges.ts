import type { Actor, Context } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import type { User } from "#platform/db/generated/client.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import { transaction } from "#platform/db/transaction.ts";
import { audit } from "./audit.ts";
import { announceAccessChange } from "./changes.ts";
import { type GroupSources, groupsOf, mergeGrants, withGroupGrants } from "./groups.ts";
import { signOutEverywhere } from "./sign-out.ts";
import { getUserRow } from "./users.ts";

export type Privileges = Pick<Actor, "admin" | "grants">;

/** Whether the actor has every privilege that `other` has. */
export function hasPrivilegesOf(actor: Privileges, other: Privileges): boolean {
  return actor.admin || (!other.admin && other.grants.every((grant) => actor.grants.includes(grant)));
}

/**
 * Throws if a user with this name would get repo access or grants that the actor lacks. Access lists and groups match
 * by name, so adding or admitting a user gives them whatever lists the name.
 */
export async function requireNoWiderAccess(context: Context, name: string): Promise<void> {
  const { actor, repoRightsOf } = context;
  if (actor.admin) return;
  const person = { id: "", name, admin: false, admitted: true };
  const groups = await groupsOf(context, person);
  const rights = await repoRightsOf({ ...person, groups: groups.map((group) => group.name) });
  const hasMoreRepos = (["read", "write"] as const).some((level) =>
    rights[level].some((repo) => !actor.repos[level].includes(repo)),
  );
  if (hasMoreRepos || !hasPrivilegesOf(actor, { admin: false, grants: mergeGrants(groups) }))
    throw new AppError("forbidden", `${name} would have access to more than you do. Ask an admin.`);
}

/**
 * Revokes a user's credentials and linked accounts once they have a grant that their inviter lacks, because the inviter
 * saw their first sign-in link and may have used it. Accounts with the providers in `keep` stay. Returns whether it
 * revoked anything.
 */
export async function revokeInviterAccess(sources: GroupSources, user: User, keep: string[] = []): Promise<boolean> {
  if (!user.invitedBy) return false;
  const { db } = sources;
  const inviter = await db.user.findUnique({ where: { id: user.invitedBy } });
  if (inviter && hasPrivilegesOf(await withGroupGrants(sources, inviter), await withGroupGrants(sources, user)))
    return false;
  await signOutEverywhere(db, user.id);
  await db.identity.deleteMany({ where: { userId: user.id, provider: { notIn: keep } } });
  await db.user.update({ where: { id: user.id }, data: { invitedBy: null } });
  return true;
}

export function describePrivileges({ admin, grants }: Privileges): string {
  return admin ? "admin" : grants.join(", ") || "member";
}

export function countActiveAdmins(tx: Transaction): Promise<number> {
  return tx.user.count({ where: { admin: true, disabledAt: null } });
}

/** Runs a transaction that changes users' access, and announces the change once it has committed. */
export function changeUsers<Result>(services: Services, change: (tx: Transaction) => Promise<Result>): Promise<Result> {
  return transaction(services, async (tx) => {
    // Without this lock, two admins could remove each other at the same time.
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('users'))`;
    const result = await change(tx);
    tx.afterCommit(() => announceAccessChange(services));
    return result;
  });
}

/**
 * Changes a user in a transaction. Rejects if the user has a privilege that the actor lacks, or no admin would remain.
 */
export function changeUser<Result>(
  context: Context,
  name: string,
  change: (tx: Transaction, user: User) => Promise<Result>,
): Promise<Result> {
  return changeUsers(context, async (tx) => {
    const user = await getUserRow(tx, name);
    if (!hasPrivilegesOf(context.actor, await withGroupGrants({ db: tx, config: context.config }, user)))
      throw new AppError("forbidden", `${name} holds more than you do. Ask an admin.`);
    const result = await change(tx, user);
    if (user.admin && (await countActiveAdmins(tx)) === 0)
      throw new AppError("conflict", `${name} is the only admin. Make someone else one first.`);
    return result;
  });
}

/** Disables a user, signs them out and stops their runs. */
export async function disableUser(
  services: Services,
  tx: Transaction,
  { id, name }: User,
  by: { name: string },
): Promise<void> {
  await tx.user.update({ where: { id }, data: { disabledAt: new Date() } });
  await signOutEverywhere(tx, id);
  await audit(tx, by, "users.disable", { name });
  await services.stopRunsOf(tx, id, by.name);
}
