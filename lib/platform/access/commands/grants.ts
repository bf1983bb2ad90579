import { z } from "zod";
import { type Actor, type Context, command } from "#core/command.ts";
import { GRANTS } from "#core/constants.ts";
import { AppError } from "#core/errors.ts";
import { code, type Text } from "#core/text.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { audit } from "../audit.ts";
import { groupsOf } from "../groups.ts";
import {
  changeUser,
  describePrivileges,
  hasPrivilegesOf,
  type Privileges,
  revokeInviterAccess,
} from "../privileges.ts";
import { userName } from "../users.ts";

export const grantList = z.array(z.enum([...GRANTS, "admin"]));

const input = z.strictObject({ name: userName, grants: grantList.min(1) });

type UserPrivileges = Privileges & { name: string };

function parseAssignableGrants(actor: Actor, names: string[]): Privileges {
  const privileges = { admin: names.includes("admin"), grants: names.filter((name) => name !== "admin") };
  if (!hasPrivilegesOf(actor, privileges))
    throw new AppError("forbidden", "You may give or take only what you hold yourself.");
  return privileges;
}

/** Call this inside `changeUser`. */
export async function giveGrants(
  tx: DbClient,
  { actor, config, repoRightsOf }: Context,
  before: UserPrivileges,
  grants: string[],
): Promise<UserPrivileges & { signedOut: boolean }> {
  const { name } = before;
  const added = parseAssignableGrants(actor, grants);
  const data = {
    admin: before.admin || added.admin,
    grants: GRANTS.filter((grant) => before.grants.includes(grant) || added.grants.includes(grant)),
  };
  const user = await tx.user.update({ where: { name }, data });
  const signedOut = await revokeInviterAccess({ db: tx, config, repoRightsOf }, user);
  await audit(tx, actor, "users.grant", { name, grants, ...(signedOut && { signedOut }) });
  return { name, ...data, signedOut };
}

/** Call this inside `changeUser`. */
export async function takeGrants(
  tx: DbClient,
  actor: Actor,
  before: UserPrivileges,
  grants: string[],
): Promise<UserPrivileges> {
  const { name } = before;
  const taken = parseAssignableGrants(actor, grants);
  if (before.admin && !taken.admin)
    throw new AppError("conflict", `${name} is an admin, and so holds every grant. Revoke admin first.`);
  const data = { admin: false, grants: before.grants.filter((grant) => !taken.grants.includes(grant)) };
  await tx.user.update({ where: { name }, data });
  await audit(tx, actor, "users.revoke", { name, grants });
  return { name, ...data };
}

const privilegesText = (user: UserPrivileges): Text => [code(user.name), `: ${describePrivileges(user)}`];

export const grant = command({
  name: "users.grant",
  summary: "Give a person grants that you hold, or make them an admin",
  input,
  positional: ["name", "grants"],
  grant: "users:write",
  run: (context, { name, grants }) =>
    changeUser(context, name, (tx, before) => giveGrants(tx, context, before, grants)),
  text: (user) => [
    privilegesText(user),
    user.signedOut
      ? [
          "\nTheir first link went through someone who holds less, so their tokens, sign-ins, memory clients and linked accounts are revoked. An admin can send a new link: ",
          code(`login --user ${user.name}`),
        ]
      : "",
  ],
});

export const revoke = command({
  name: "users.revoke",
  summary: "Take grants from a person",
  input,
  positional: ["name", "grants"],
  grant: "users:write",
  run: (context, { name, grants }) =>
    changeUser(context, name, async (tx, before) => {
      const groups = await groupsOf({ db: tx, config: context.config }, before);
      const keptThrough = groups.filter((group) => grants.some((taken) => group.grants.includes(taken)));
      const user = await takeGrants(tx, context.actor, before, grants);
      return { ...user, ...(keptThrough.length > 0 && { keptThrough: keptThrough.map((group) => group.name) }) };
    }),
  text: (user) => [
    privilegesText(user),
    user.keptThrough
      ? `\nThey still hold some of what you took, through these groups: ${user.keptThrough.join(", ")}.`
      : "",
  ],
});
