import { z } from "zod";
import { type Actor, command } from "#core/command.ts";
import { GRANTS } from "#core/constants.ts";
import { Fault } from "#core/errors.ts";
import { code, type Text } from "#core/text.ts";
import type { Tx } from "#platform/db/driver.ts";
import type { User } from "#platform/db/generated/client.ts";
import { audit } from "../audit.ts";
import { signOutEverywhere } from "../sign-out.ts";
import { changeUser, covers, describeStanding, type Standing } from "../standing.ts";
import { userName } from "../users.ts";

export const grantList = z.array(z.enum([...GRANTS, "admin"]));

const input = z.strictObject({ name: userName, grants: grantList.min(1) });

type NamedStanding = Standing & { name: string };

function standingIn(actor: Actor, words: string[]): Standing {
  const standing = { admin: words.includes("admin"), grants: words.filter((word) => word !== "admin") };
  if (!covers(actor, standing)) throw new Fault("forbidden", "You may give or take only what you hold yourself.");
  return standing;
}

/** Whoever was handed a person's first link may have used it, so what it led to ends once the person outranks them. */
async function cutOffInviter(tx: Tx, user: User): Promise<boolean> {
  if (!user.invitedBy) return false;
  const inviter = await tx.user.findUnique({ where: { id: user.invitedBy } });
  if (inviter && covers(inviter, user)) return false;
  await signOutEverywhere(tx, user.id);
  await tx.identity.deleteMany({ where: { userId: user.id } });
  await tx.user.update({ where: { id: user.id }, data: { invitedBy: null } });
  return true;
}

/** Call this inside `changeUser`. */
export async function giveGrants(
  tx: Tx,
  actor: Actor,
  before: NamedStanding,
  grants: string[],
): Promise<NamedStanding & { signedOut: boolean }> {
  const { name } = before;
  const given = standingIn(actor, grants);
  const data = {
    admin: before.admin || given.admin,
    grants: GRANTS.filter((one) => before.grants.includes(one) || given.grants.includes(one)),
  };
  const signedOut = await cutOffInviter(tx, await tx.user.update({ where: { name }, data }));
  await audit(tx, actor, "users.grant", { name, grants, ...(signedOut && { signedOut }) });
  return { name, ...data, signedOut };
}

/** Call this inside `changeUser`. */
export async function takeGrants(
  tx: Tx,
  actor: Actor,
  before: NamedStanding,
  grants: string[],
): Promise<NamedStanding> {
  const { name } = before;
  const taken = standingIn(actor, grants);
  if (before.admin && !taken.admin)
    throw new Fault("conflict", `${name} is an admin, and so holds every grant. Revoke admin first.`);
  const data = { admin: false, grants: before.grants.filter((one) => !taken.grants.includes(one)) };
  await tx.user.update({ where: { name }, data });
  await audit(tx, actor, "users.revoke", { name, grants });
  return { name, ...data };
}

const standingText = (user: NamedStanding): Text => [code(user.name), `: ${describeStanding(user)}`];

export const grant = command({
  name: "users.grant",
  summary: "Give a person grants that you hold, or make them an admin",
  input,
  positional: ["name", "grants"],
  grant: "users:write",
  run: (context, { name, grants }) =>
    changeUser(context, name, (tx, before) => giveGrants(tx, context.actor, before, grants)),
  text: (user) => [
    standingText(user),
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
    changeUser(context, name, (tx, before) => takeGrants(tx, context.actor, before, grants)),
  text: standingText,
});
