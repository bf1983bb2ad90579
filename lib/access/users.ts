import { z } from "zod";
import type { Actor } from "#core/command.ts";
import { Fault } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import type { Db, Tx } from "#db/driver.ts";
import type { User } from "#db/generated/client.ts";

export const FIRST_ADMIN = "admin";

export const userName: z.ZodString = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[\p{L}\p{N}][\p{L}\p{N}._@+-]{0,99}$/u, "use letters, digits and . _ @ + -, with no spaces");

/** Every surface makes its actor here, so a disabled person is refused on all of them. */
export function toActor({ id, name, admin, grants, disabledAt }: Actor & { disabledAt?: Date | null }): Actor {
  if (disabledAt) throw new Fault("forbidden", `The account of ${name} is disabled. An admin can enable it again.`);
  return { id, name, admin, grants };
}

export async function getUserRow(db: Tx, name: string): Promise<User> {
  const user = await db.user.findUnique({ where: { name } });
  if (!user) throw new Fault("not_found", `There is no user named ${name}. An admin can add one with \`users add\`.`);
  return user;
}

export async function getUser(db: Tx, name: string): Promise<Actor> {
  return toActor(await getUserRow(db, name));
}

export function requireAdmin(actor: Actor, what: string): void {
  if (!actor.admin) throw new Fault("forbidden", `Only an admin may ${what}.`);
}

/** The oldest admin, made on first use. The CLI on the server's own machine acts as them. */
export async function firstAdmin(db: Db): Promise<Actor> {
  const found = await db.user.findFirst({ where: { admin: true, disabledAt: null }, orderBy: { id: "asc" } });
  const create = { id: newId("usr"), name: FIRST_ADMIN, admin: true };
  return toActor(found ?? (await db.user.upsert({ where: { name: FIRST_ADMIN }, create, update: { admin: true } })));
}

/** The user that a credential is to be made for. Only an admin may make one for someone else: it carries all that person's grants. */
export async function selfOrNamed(db: Tx, actor: Actor, name: string | undefined): Promise<Actor> {
  if (name === undefined || name === actor.name) return actor;
  requireAdmin(actor, "do this for someone else");
  return getUser(db, name);
}
