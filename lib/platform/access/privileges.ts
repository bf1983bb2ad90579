import type { Actor, Context } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { code, type Text } from "#core/text.ts";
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

export type AccessSources = GroupSources & Pick<Services, "repoRightsOf">;
type Access = Privileges & Pick<Actor, "repos">;
type Person = Pick<User, "id" | "name" | "admin" | "admitted" | "grants">;

const PLAIN_MEMBER: Person = { id: "", name: "", admin: false, admitted: true, grants: [] };

async function loadAccess(sources: AccessSources, person: Person): Promise<Access> {
  const groups = await groupsOf(sources, person);
  const repos = await sources.repoRightsOf({ ...person, groups: groups.map(({ name }) => name) }, sources);
  return { admin: person.admin, grants: mergeGrants([person, ...groups]), repos };
}

function hasAccessOf(holder: Access, other: Access): boolean {
  const hasRepos = (level: "read" | "write"): boolean =>
    other.repos[level].every((repo) => holder.repos[level].includes(repo));
  return holder.admin || (hasPrivilegesOf(holder, other) && hasRepos("read") && hasRepos("write"));
}

/**
 * Throws if a user with this name would get repo access or grants that the actor lacks. Access lists and groups match
 * by name, so adding or admitting a user gives them whatever lists the name.
 */
export async function requireNoWiderAccess(context: Context, name: string): Promise<void> {
  const { actor } = context;
  if (!actor.admin && !hasAccessOf(actor, await loadAccess(context, { ...PLAIN_MEMBER, name })))
    throw new AppError("forbidden", `${name} would have access to more than you do. Ask an admin.`);
}

/**
 * Revokes a user's credentials and linked accounts once they have a grant or a repo that their inviter lacks, because
 * the inviter saw their first sign-in link and may have used it. Accounts with the providers in `keep` stay. Returns
 * whether it revoked anything.
 */
export async function revokeInviterAccess(sources: AccessSources, user: User, keep: string[] = []): Promise<boolean> {
  if (!user.invitedBy) return false;
  const { db } = sources;
  const inviter = (await db.user.findUnique({ where: { id: user.invitedBy } })) ?? PLAIN_MEMBER;
  if (hasAccessOf(await loadAccess(sources, inviter), await loadAccess(sources, user))) return false;
  await signOutEverywhere(db, user.id);
  await db.identity.deleteMany({ where: { userId: user.id, provider: { notIn: keep } } });
  await db.user.update({ where: { id: user.id }, data: { invitedBy: null } });
  return true;
}

/**
 * Applies `revokeInviterAccess` to everyone, and returns the names of those who were signed out. Call it in the
 * transaction of a change that can widen many people's access, so that no old credential ever has the new access.
 */
export async function revokeAllInviterAccess(sources: AccessSources, by: { name: string }): Promise<string[]> {
  const names: string[] = [];
  for (const user of await sources.db.user.findMany({ where: { invitedBy: { not: null } } }))
    if (await revokeInviterAccess(sources, user)) names.push(user.name);
  if (names.length > 0) await audit(sources.db, by, "users.signOut", { names });
  return names;
}

export const signedOutLines = (names: readonly string[] = []): Text[] =>
  names.map((name) => [
    `${name} was invited by someone who holds less, and is signed out. Send a new link: `,
    code(`login --user ${name}`),
  ]);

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
