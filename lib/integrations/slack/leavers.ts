import type { Services } from "#core/services.ts";
import { audit } from "#platform/access/audit.ts";
import { announceAccessChange } from "#platform/access/changes.ts";
import { signOutEverywhere } from "#platform/access/sign-out.ts";
import { transaction } from "#platform/db/transaction.ts";
import type { Bot } from "./bot.ts";
import { SWEEP_MS } from "./channels.ts";
import { fetchAllPages } from "./pagination.ts";
import { fetchProfile } from "./people.ts";
import { pause, retryForever } from "./retry.ts";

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
async function disableUsers(services: Services, subjects: string[]): Promise<void> {
  await transaction(services, async (tx) => {
    // Take the lock that guards changes to a user's admin and disabled status.
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('users'))`;
    const identities = { some: { provider: "slack", subject: { in: subjects } } };
    for (const { id, name, admin } of await tx.user.findMany({ where: { disabledAt: null, identities } })) {
      await signOutEverywhere(tx, id);
      if (admin && (await tx.user.count({ where: { admin: true, disabledAt: null } })) === 1) continue;
      await tx.user.update({ where: { id }, data: { disabledAt: new Date() } });
      await services.stopRunsOf(tx, id, "Slack");
      await audit(tx, { name: "Slack" }, "users.disable", { name });
    }
  });
  announceAccessChange(services);
}

/**
 * Disables the user if they have left. It checks with Slack first, so a late event cannot disable a user who has
 * returned.
 */
export async function syncPerson(bot: Bot, subject: string): Promise<void> {
  if (hasLeft(await fetchProfile(bot, subject))) await disableUsers(bot.services, [subject]);
}

/** Periodically disables users who left the workspace while no node was listening. */
export async function disableLeaversPeriodically(bot: Bot): Promise<void> {
  const { signal, services, web } = bot;
  while (!signal.aborted) {
    await retryForever("could not list Slack's people", signal, async () => {
      const identities = await services.db.identity.findMany({ where: { provider: "slack" } });
      if (identities.length === 0) return;
      // Filter in memory, because a large workspace has more former members than fit in a query's parameters.
      const known = new Set(identities.map(({ subject }) => subject));
      const leavers = await fetchAllPages(
        (paging) => web.users.list(paging),
        ({ members = [] }) => members.filter(hasLeft).flatMap(({ id = "" }) => (known.has(id) ? id : [])),
      );
      await disableUsers(services, leavers);
    });
    await pause(SWEEP_MS, signal);
  }
}
