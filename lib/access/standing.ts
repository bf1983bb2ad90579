import { type Actor, type Context, holds } from "#core/command.ts";
import { Fault } from "#core/errors.ts";
import type { Grant } from "#core/words.ts";
import type { Tx } from "#db/driver.ts";
import type { User } from "#db/generated/client.ts";
import { getUserRow } from "./users.ts";

export type Standing = Pick<Actor, "admin" | "grants">;

/** Whether the actor holds everything that the other does. */
export function covers(actor: Actor, other: Standing): boolean {
  return actor.admin || (!other.admin && other.grants.every((grant) => holds(actor, grant as Grant)));
}

export function describeStanding({ admin, grants }: Standing): string {
  return admin ? "admin" : grants.join(", ") || "member";
}

/** Changes what a person may do. It cannot reach someone who holds more than the actor, or leave no admin. */
export function changeUser<Result>(
  { db, actor }: Context,
  name: string,
  change: (tx: Tx, user: User) => Promise<Result>,
): Promise<Result> {
  return db.$transaction(async (tx) => {
    // One at a time, or two admins could each remove the other.
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('users'))`;
    const user = await getUserRow(tx, name);
    if (!covers(actor, user)) throw new Fault("forbidden", `${name} holds more than you do. Ask an admin.`);
    const result = await change(tx, user);
    if (user.admin && (await tx.user.count({ where: { admin: true, disabledAt: null } })) === 0)
      throw new Fault("conflict", `${name} is the only admin. Make someone else one first.`);
    return result;
  });
}
