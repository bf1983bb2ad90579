import { audit } from "#access/audit.ts";
import { revokeTokens } from "#access/tokens.ts";
import type { Db } from "#db/driver.ts";
import type { Bot } from "./bot.ts";
import { allPages, SWEEP_MS } from "./channels.ts";
import { profileOf } from "./people.ts";
import { pause, persist } from "./retry.ts";

interface Membership {
  deleted?: boolean;
  is_restricted?: boolean;
  is_ultra_restricted?: boolean;
}

/** Deactivated, or made a guest. */
export const hasLeft = (profile: Membership): boolean =>
  Boolean(profile.deleted || profile.is_restricted || profile.is_ultra_restricted);

/** The last admin loses their tokens and sessions but is not disabled, since nobody could undo that. */
async function shutOut(db: Db, subjects: string[]): Promise<void> {
  await db.$transaction(async (tx) => {
    // The lock under which a person's standing is changed.
    await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('users'))`;
    const identities = { some: { provider: "slack", subject: { in: subjects } } };
    for (const { id, name, admin } of await tx.user.findMany({ where: { disabledAt: null, identities } })) {
      await revokeTokens(tx, { userId: id });
      if (admin && (await tx.user.count({ where: { admin: true, disabledAt: null } })) === 1) continue;
      await tx.user.update({ where: { id }, data: { disabledAt: new Date() } });
      await audit(tx, { name: "Slack" }, "users.disable", { name });
    }
  });
}

/** Slack is asked afresh, so that an event which comes late shuts out nobody who has returned. */
export async function syncPerson(bot: Bot, subject: string): Promise<void> {
  if (hasLeft(await profileOf(bot, subject))) await shutOut(bot.services.db, [subject]);
}

/** Catches up with those who left while no node was listening. */
export async function keepLeaversOut(bot: Bot): Promise<void> {
  const { signal, services, web } = bot;
  while (!signal.aborted) {
    await persist("could not list Slack's people", signal, async () => {
      if (!(await services.db.identity.count({ where: { provider: "slack" } }))) return;
      const people = (await allPages(bot, (paging) => web.users.list(paging))).flatMap((page) => page.members ?? []);
      const leavers = people.filter(hasLeft).flatMap(({ id }) => id ?? []);
      await shutOut(services.db, leavers);
    });
    await pause(SWEEP_MS, signal);
  }
}
