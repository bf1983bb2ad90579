import type { UsersInfoResponse } from "@slack/web-api";
import type { Actor } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import { logError } from "#core/log.ts";
import { serialByKey } from "#core/serial.ts";
import { audit } from "#platform/access/audit.ts";
import { FIRST_ADMIN, loadActor, userName } from "#platform/access/users.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Prisma, User } from "#platform/db/generated/client.ts";
import type { Bot } from "./bot.ts";
import { syncPrivateChannelsOf } from "./channels.ts";

type Profile = NonNullable<UsersInfoResponse["user"]>;

const inTurn = serialByKey();

const withSlackId = (subject: string): Prisma.UserWhereInput => ({
  identities: { some: { provider: "slack", subject } },
});

export async function fetchProfile({ web }: Bot, user: string): Promise<Profile> {
  return (await web.users.info({ user })).user ?? {};
}

/**
 * Creates a user for a Slack account. A name that is taken gets a number, because a matching name does not prove
 * identity.
 */
async function createUser(tx: DbClient, subject: string, profile: Profile): Promise<User> {
  const wanted = userName.safeParse(profile.name?.slice(0, 90)).data ?? subject.toLowerCase();
  const id = newId("usr");
  // When there is no admin, the first admin is looked up by name, so that name is reserved.
  for (let number = wanted === FIRST_ADMIN ? 2 : 1; ; number++) {
    const name = number === 1 ? wanted : `${wanted}-${number}`;
    const [user] = await tx.user.createManyAndReturn({ data: { id, name }, skipDuplicates: true });
    if (!user) continue;
    await tx.identity.create({ data: { provider: "slack", subject, label: profile.name, userId: id } });
    await audit(tx, user, "users.add", { name, slack: subject });
    return user;
  }
}

/**
 * Returns the actor for a Slack id, creating the user if needed, or undefined for a bot or a deactivated account. It
 * checks with Slack every time, because a member may have become a guest.
 */
export async function resolveSlackActor(bot: Bot, subject: string): Promise<Actor | undefined> {
  const { db } = bot.services;
  const { teamId, team } = bot.self;
  const profile = await fetchProfile(bot, subject);
  if (profile.is_bot || profile.deleted || subject === "USLACKBOT") return undefined;
  if (profile.is_stranger || (profile.team_id !== teamId && !profile.enterprise_user?.teams?.includes(teamId)))
    throw new AppError("forbidden", `Only members of the ${team} workspace may use this bot.`);
  if (profile.is_restricted || profile.is_ultra_restricted)
    throw new AppError(
      "forbidden",
      `You are a guest in ${team}. This bot can read its code, so only full members may use it.`,
    );

  return inTurn(subject, async () => {
    const known = await db.user.findFirst({ where: withSlackId(subject) });
    if (known) return loadActor(bot.services, known);
    const user = await db.$transaction((tx) => createUser(tx, subject, profile));
    await syncPrivateChannelsOf(bot, subject).catch(logError("could not list a person's Slack channels"));
    return loadActor(bot.services, user);
  });
}

/** Returns a display name: the Switchboard name if there is one, otherwise the Slack name, otherwise the id. */
export async function slackDisplayName(bot: Bot, subject: string): Promise<string> {
  if (subject === bot.self.userId) return bot.self.name;
  const known = await bot.services.db.user.findFirst({ where: withSlackId(subject) });
  if (known) return known.name;
  // The suffix stops a command from mistaking this name for a Switchboard user with the same name.
  const { name } = await fetchProfile(bot, subject).catch((): Profile => ({}));
  return name ? `${name} (Slack)` : subject;
}
