import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { audit } from "#platform/access/audit.ts";
import { announceAccessChange } from "#platform/access/changes.ts";
import { matchingTokenFilter, redeemLink } from "#platform/access/tokens.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { mergeUsers } from "./merge.ts";

const input = z.strictObject({ token: z.string().max(200) });

interface Asker {
  id: string;
  name: string;
  slackId: string;
}

/** Returns the user who got this link by typing `login` in Slack. */
async function findAsker(db: DbClient, token: string): Promise<Asker | undefined> {
  const user = { disabledAt: null, tokens: { some: { ...matchingTokenFilter(token, "link"), label: "slack" } } };
  const identity = await db.identity.findFirst({ where: { provider: "slack", user }, include: { user: true } });
  return identity ? { id: identity.userId, name: identity.user.name, slackId: identity.subject } : undefined;
}

export const linkOffer = command({
  name: "slack.link-offer",
  summary: "Say whose Slack account a sign-in link would join to yours",
  input,
  internal: true,
  async run({ db, actor }, { token }) {
    const asker = await findAsker(db, token);
    return { asker: asker && asker.id !== actor.id ? asker : null };
  },
});

export const linkSlack = command({
  name: "slack.link",
  summary: "Join the Slack account that asked for a sign-in link to yours",
  input,
  internal: true,
  async run(context, { token }) {
    const { db, bus, actor } = context;
    const result = await db.$transaction(async (tx) => {
      const asker = await findAsker(tx, token);
      if (!asker || !(await redeemLink(tx, token)))
        throw new AppError("not_found", "That link has been used, or has expired. Type `login` in Slack for another.");
      if (asker.id === actor.id) return { linked: asker.name };
      if (await tx.identity.count({ where: { provider: "slack", userId: actor.id } }))
        throw new AppError("conflict", `${actor.name} already has a Slack account, so this link is someone else's.`);
      await mergeUsers(context, tx, asker.id, actor.id);
      await audit(tx, actor, "slack.link", { user: asker.name, slack: asker.slackId });
      return { linked: asker.name };
    });
    announceAccessChange({ bus });
    return result;
  },
});
