// Who an account on a forge is in Switchboard.
import type { Actor, Context } from "#core/command.ts";
import { cliCommand } from "#core/program.ts";
import type { Services } from "#core/services.ts";
import type { Forge } from "#machine/git/forge.ts";
import type { ForgeUser } from "#machine/git/forge-data.ts";
import { ensureChannel } from "#platform/access/channels.ts";
import { findUserByAccount } from "#platform/access/identities.ts";
import { loadActor } from "#platform/access/users.ts";
import type { User } from "#platform/db/generated/client.ts";
import { repoOptions } from "./address.ts";
import type { HostedRepo } from "./repos.ts";

const DEFAULT_NAME = "switchboard";

/** Loads the actor for a user. Returns undefined if the user is missing or disabled. */
export async function loadEnabledActor(services: Services, user: User | null | undefined): Promise<Actor | undefined> {
  return user && !user.disabledAt ? loadActor(services, user) : undefined;
}

export async function findLinkedActor(
  services: Services,
  { provider }: Forge,
  { id }: ForgeUser,
): Promise<Actor | undefined> {
  return loadEnabledActor(services, await findUserByAccount(services.db, { provider, subject: id }));
}

/** Returns the command that links an account on the forge to a person. */
export function linkCommand({ name }: Forge, login = "<login>"): string {
  return cliCommand(`users link <person> --forge ${name} --login ${login}`);
}

/** Returns the context in which a person's request from a forge is made. */
export async function contextFor(services: Services, actor: Actor, { forge, repo }: HostedRepo): Promise<Context> {
  const { channel } = repoOptions(forge.settings, repo.name);
  // Store the forge's own channel first. Otherwise its name could resolve to a private channel in Slack.
  if (!channel) await ensureChannel(services.db, { id: forge.name, name: forge.name, private: false });
  return { ...services, actor, surface: forge.settings.kind, channelId: channel ?? forge.name };
}

const ownAccounts = new WeakMap<Forge, ForgeUser | undefined>();

/** Returns the account that the forge's credential belongs to. An App has none. */
export async function ownAccount(forge: Forge): Promise<ForgeUser | undefined> {
  if (!ownAccounts.has(forge)) ownAccounts.set(forge, await forge.readOwnAccount());
  return ownAccounts.get(forge);
}

/**
 * Returns the name that people mention and assign. If the token is a linked person's own, their name is not used,
 * because their colleagues mean them and not the bot.
 */
export async function botName({ db }: Services, forge: Forge): Promise<string> {
  if (forge.settings.mention) return forge.settings.mention;
  const own = await ownAccount(forge);
  return own && !(await findUserByAccount(db, { provider: forge.provider, subject: own.id }))
    ? own.login
    : DEFAULT_NAME;
}

/** Returns the address that the forge credits to the user's linked account, or undefined if they have none. */
export async function authorEmail({ db }: Services, forge: Forge, user: Actor): Promise<string | undefined> {
  const identity = await db.identity.findFirst({ where: { provider: forge.provider, userId: user.id } });
  const login = (identity?.label ?? user.name).replace(/@.*|[^\w.-]/g, "") || "user";
  return identity ? forge.commitEmail({ id: identity.subject, login }) : undefined;
}
