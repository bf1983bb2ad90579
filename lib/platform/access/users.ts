import { z } from "zod";
import type { Actor } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import { invalidInput } from "#core/input.ts";
import type { Services } from "#core/services.ts";
import type { Db, DbClient } from "#platform/db/driver.ts";
import type { User } from "#platform/db/generated/client.ts";
import { groupsOf, mergeGrants } from "./groups.ts";
import { NO_REPOS } from "./repo-rights.ts";
import { listSharedThreads } from "./shares.ts";

export const FIRST_ADMIN = "admin";

export const userName: z.ZodString = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[\p{L}\p{N}][\p{L}\p{N}._@+-]{0,99}$/u, "use letters, digits and . _ @ + -, with no spaces");

/** Accepts both `--members alice --members bob` and `--members alice,bob`. */
export const userNames: z.ZodType<string[], string[]> = z
  .array(z.string())
  .transform((lists) => lists.flatMap((list) => list.split(/[\s,;]+/).filter(Boolean)))
  .pipe(z.array(z.string().toLowerCase()).max(1000));

/** Returns the users with these names. A name that nobody has is reported as an error in the input's `field`. */
export async function findUsersNamed(db: DbClient, names: string[], field: string): Promise<User[]> {
  const users = await db.user.findMany({ where: { name: { in: names } }, orderBy: { name: "asc" } });
  const unknown = names.filter((name) => !users.some((user) => user.name === name));
  if (unknown.length > 0)
    throw invalidInput([{ path: [field], message: `there is no user named ${unknown.join(" or ")}` }]);
  return users;
}

/** Converts a user to an actor with no repo access and no groups, which `loadActor` adds. Throws if they are disabled. */
export function toActor({ id, name, admin, grants, disabledAt }: User): Actor {
  if (disabledAt) throw new AppError("forbidden", `The account of ${name} is disabled. An admin can enable it again.`);
  return { id, name, admin, grants, repos: NO_REPOS };
}

/** Builds an actor with repo access and their groups' grants. Every surface uses this, so all of them apply the same rules. */
export async function loadActor(services: Services, user: User, tx?: DbClient): Promise<Actor> {
  const actor = toActor(user);
  const sources = { db: tx ?? services.db, config: services.config };
  const [groups, sharedThreads] = user.admin
    ? [[], []]
    : await Promise.all([groupsOf(sources, user), listSharedThreads(sources.db, user.id)]);
  const repos = await services.repoRightsOf({ ...user, groups: groups.map(({ name }) => name) }, sources);
  return { ...actor, grants: mergeGrants([user, ...groups]), repos, sharedThreads };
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
