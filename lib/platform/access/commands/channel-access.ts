import { z } from "zod";
import { command, requireGrant } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { code } from "#core/text.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Channel } from "#platform/db/generated/client.ts";
import { audit } from "../audit.ts";
import { channelName, findChannel } from "../channels.ts";
import { changeUsers } from "../privileges.ts";
import { findUsersNamed, requireAdmin, userNames } from "../users.ts";

interface ChannelAccess extends Channel {
  members: string[];
  /** Slack decides who is in its channels. */
  inSlack: boolean;
}

/** Returns the members' names. */
export async function replaceMembers(tx: DbClient, channelId: string, names: string[]): Promise<string[]> {
  const users = await findUsersNamed(tx, names, "members");
  await tx.membership.deleteMany({ where: { channelId } });
  await tx.membership.createMany({ data: users.map(({ id }) => ({ channelId, userId: id })) });
  return users.map(({ name }) => name);
}

async function loadAccess(db: DbClient, channel: Channel): Promise<ChannelAccess> {
  const { id, name } = channel;
  const users = await db.user.findMany({
    where: { memberships: { some: { channelId: id } } },
    orderBy: { name: "asc" },
  });
  const inSlack = id !== name || (await db.slackChannel.count({ where: { id } })) > 0;
  return { ...channel, members: users.map((user) => user.name), inSlack };
}

export const channelAccess = command({
  name: "channels.access",
  summary: "Show who can see a channel, or change that with the config:write grant",
  input: z.strictObject({
    name: channelName,
    members: userNames.optional().describe("Make it private, with exactly these members, as in alice,bob"),
    open: z.boolean().default(false).describe("Show it and its past runs to everyone (admins only)"),
  }),
  positional: ["name"],
  secret: true,
  async run(context, { name, members, open }) {
    const { db, actor } = context;
    if (!members && !open) return loadAccess(db, await findChannel(db, actor, name));
    requireGrant(actor, "config:write");
    if (members && open) throw new AppError("invalid", "Give --members or --open, not both.");
    if (open) requireAdmin(actor, "open a private channel, because that shows its past runs to everyone");
    if (members && !actor.admin && !members.includes(actor.name))
      throw new AppError(
        "invalid",
        `Include yourself, ${actor.name}, or you would lose the channel. Another member or an admin can remove you.`,
      );
    return changeUsers(context, async (tx) => {
      const found = await findChannel(tx, actor, name);
      if ((await loadAccess(tx, found)).inSlack)
        throw new AppError("conflict", `#${found.name} is a Slack channel. Change who is in it there.`);
      const channel = { ...found, private: !open };
      await tx.channel.upsert({ where: { id: channel.id }, create: channel, update: channel });
      const names = await replaceMembers(tx, channel.id, members ?? []);
      await audit(tx, actor, "channels.access", { name: channel.name, private: channel.private, members: names });
      return { ...channel, members: names, inSlack: false };
    });
  },
  text: ({ name, private: isPrivate, members }) => [
    code(`#${name}`),
    isPrivate ? ` is private to ${[...members, "admins"].join(", ")}.` : " is open: everyone can see it.",
  ],
});
