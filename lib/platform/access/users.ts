import { z } from "zod";
import type { Actor } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import type { Services } from "#core/services.ts";
import type { Db, DbClient } from "#platform/db/driver.ts";
import type { User } from "#platform/db/generated/client.ts";
import { NO_REPOS } from "./repo-rights.ts";

export const FIRST_ADMIN = "admin";

export const userName: z.ZodString = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[\p{L}\p{N}][\p{L}\p{N}._@+-]{0,99}$/u, "use letters, digits and . _ @ + -, with no spaces");

/** Converts a user to an actor with no repo access, which `loadActor` adds. Throws if the user is disabled. */
export function toActor({ id, name, admin, grants, disabledAt }: User): Actor {
  if (disabledAt) throw new AppError("forbidden", `The account of ${name} is disabled. An admin can enable it again.`);
  return { id, name, admin, grants, repos: NO_REPOS };
}

/** Builds an actor with repo access. Every surface uses this, so all of them apply the same rules. */
export async function loadActor(services: Services, user: User, tx?: DbClient): Promise<Actor> {
  return { ...toActor(user), repos: await services.repoRightsOf(user, tx) };
}

export async function getUserRow(db: DbClient, name: string): Promise<User> {
  const user = await db.user.findUnique({ where: { name } });
  if (!user)
    throw new AppError("not_found", `There is no user named ${name}. An admin can add one with \`users add\`.`);
  return user;
}

export async function getUser(db: DbClient, name: string): Promise<Actor> {
  return toActor(await getUserRow(db, name));
}

export function requireAdmin(actor: Actor, what: string): void {
  if (!actor.admin) throw new AppError("forbidden", `Only an admin may ${what}.`);
}

/** Returns the oldest enabled admin, creating one if needed. The CLI on the server's machine acts as this user. */
export async function firstAdmin(db: Db): Promise<Actor> {
  const found = await db.user.findFirst({ where: { admin: true, disabledAt: null }, orderBy: { id: "asc" } });
  const create = { id: newId("usr"), name: FIRST_ADMIN, admin: true, admitted: true };
  return toActor(found ?? (await db.user.upsert({ where: { name: FIRST_ADMIN }, create, update: { admin: true } })));
}

/**
 * Returns the user to create a credential for. Only an admin may name another user, because the credential carries all
 * of that user's grants.
 */
export async function resolveCredentialOwner(db: DbClient, actor: Actor, name: string | undefined): Promise<Actor> {
  if (name === undefined || name === actor.name) return actor;
  requireAdmin(actor, "do this for someone else");
  return getUser(db, name);
}
