import type { Services } from "#core/services.ts";
import { changeUsers, countActiveAdmins, disableUser } from "#platform/access/privileges.ts";
import { signOutEverywhere } from "#platform/access/sign-out.ts";
import type { Bot } from "./bot.ts";
import { listAll } from "./client.ts";
import { fetchProfile } from "./people.ts";
import { repeatHourly } from "./retry.ts";

interface Membership {
  deleted?: boolean;
  is_restricted?: boolean;
  is_ultra_restricted?: boolean;
}

/** Whether the Slack user was deactivated or turned into a guest. */
export const hasLeft = (profile: Membership): boolean =>
  Boolean(profile.deleted || profile.is_restricted || profile.is_ultra_restricted);

/**
 * Signs out and disables these Slack users, and stops their runs. The last admin is only signed out, because nobody
 * could enable that account again.
 */
function disableUsers(services: Services, subjects: string[]): Promise<void> {
  return changeUsers(services, async (tx) => {
    const identities = { some: { provider: "slack", subject: { in: subjects } } };
    for (const user of await tx.user.findMany({ where: { disabledAt: null, identities } })) {
      if (user.admin && (await countActiveAdmins(tx)) === 1) await signOutEverywhere(tx, user.id);
      else await disableUser(services, tx, user, { name: "Slack" });
    }
  });
}

/**
 * Disables the user if they have left. It checks with Slack first, so a late event cannot disable a user who has
 * returned.
 */
export async function syncPerson(bot: Bot, subject: string): Promise<void> {
  if (hasLeft(await fetchProfile(bot, subject))) await disableUsers(bot.services, [subject]);
}

/** Periodically disables users who left the workspace while no node was listening. */
export function disableLeaversPeriodically({ signal, services, web }: Bot): Promise<void> {
  return repeatHourly("could not list Slack's people", signal, async () => {
    const identities = await services.db.identity.findMany({ where: { provider: "slack" } });
    if (identities.length === 0) return;
    // Filter in memory, because a large workspace has more former members than fit in a query's parameters.
    const known = new Set(identities.map(({ subject }) => subject));
    const leavers = await listAll(web, "users.list", {}, ({ members = [] }) =>
      members.filter(hasLeft).flatMap(({ id = "" }) => (known.has(id) ? id : [])),
    );
    await disableUsers(services, leavers);
  });
}
