import type { Actor, Context } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import type { User } from "#platform/db/generated/client.ts";
import type { Transaction } from "#platform/db/transaction.ts";
import { transaction } from "#platform/db/transaction.ts";
import { announceAccessChange } from "./changes.ts";
import { getUserRow } from "./users.ts";

export type Privileges = Pick<Actor, "admin" | "grants">;

/** Whether the actor has every privilege that `other` has. */
export function hasPrivilegesOf(actor: Privileges, other: Privileges): boolean {
  return actor.admin || (!other.admin && other.grants.every((grant) => actor.grants.includes(grant)));
}

/**
 * Throws if a user with this name would get repo access that the actor lacks. Access lists match by name, so adding or
 * admitting a user gives them every repo that lists the name.
 */
export async function requireNoWiderRepoAccess({ actor, repoRightsOf }: Context, name: string): Promise<void> {
  if (actor.admin) return;
  const rights = await repoRightsOf({ id: "", name, admin: false, admitted: true });
  if ((["read", "write"] as const).some((level) => rights[level].some((repo) => !actor.repos[level].includes(repo))))
    throw new AppError("forbidden", `${name} would have access to more than you do. Ask an admin.`);
}

export function describePrivileges({ admin, grants }: Privileges): string {
  return admin ? "admin" : grants.join(", ") || "member";
}

/**
 * Changes a user in a transaction. Rejects if the user has a privilege that the actor lacks, or no admin would remain.
 */
export async function changeUser<Result>(
  { db, bus, actor }: Context,
  name: string,
  change: (tx: Transaction, user: User) => Promise<Result>,
): Promise<Result> {
  const changed = await transaction({ db, bus }, async (tx) => {
    // Without this lock, two admins could remove each other at the same time.
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('users'))`;
    const user = await getUserRow(tx, name);
    if (!hasPrivilegesOf(actor, user)) throw new AppError("forbidden", `${name} holds more than you do. Ask an admin.`);
    const result = await change(tx, user);
    if (user.admin && (await tx.user.count({ where: { admin: true, disabledAt: null } })) === 0)
      throw new AppError("conflict", `${name} is the only admin. Make someone else one first.`);
    return result;
  });
  announceAccessChange({ bus });
  return changed;
}
