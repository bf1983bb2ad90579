import type { Actor, Context } from "#core/command.ts";
import { Fault } from "#core/errors.ts";
import type { Tx } from "#platform/db/driver.ts";
import type { User } from "#platform/db/generated/client.ts";
import { announceAccessChange } from "./changes.ts";
import { getUserRow } from "./users.ts";

export type Standing = Pick<Actor, "admin" | "grants">;

/** Whether the actor holds everything that the other does. */
export function covers(actor: Standing, other: Standing): boolean {
  return actor.admin || (!other.admin && other.grants.every((grant) => actor.grants.includes(grant)));
}

/** Access lists go by name, so adding or admitting a name hands out whatever repos the lists give it. */
export async function requireRepoCover({ actor, repoRightsOf }: Context, name: string): Promise<void> {
  if (actor.admin) return;
  const theirs = await repoRightsOf({ id: "", name, admin: false, admitted: true });
  if ((["read", "write"] as const).some((level) => theirs[level].some((repo) => !actor.repos[level].includes(repo))))
    throw new Fault("forbidden", `${name} would have access to more than you do. Ask an admin.`);
}

export function describeStanding({ admin, grants }: Standing): string {
  return admin ? "admin" : grants.join(", ") || "member";
}

/** Changes what a person may do. It cannot reach someone who holds more than the actor, or leave no admin. */
export async function changeUser<Result>(
  { db, bus, actor }: Context,
  name: string,
  change: (tx: Tx, user: User) => Promise<Result>,
): Promise<Result> {
  const changed = await db.$transaction(async (tx) => {
    // One at a time, or two admins could each remove the other.
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('users'))`;
    const user = await getUserRow(tx, name);
    if (!covers(actor, user)) throw new Fault("forbidden", `${name} holds more than you do. Ask an admin.`);
    const result = await change(tx, user);
    if (user.admin && (await tx.user.count({ where: { admin: true, disabledAt: null } })) === 0)
      throw new Fault("conflict", `${name} is the only admin. Make someone else one first.`);
    return result;
  });
  announceAccessChange({ bus });
  return changed;
}
