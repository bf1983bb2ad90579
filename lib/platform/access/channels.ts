import { z } from "zod";
import type { Actor } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Channel, Prisma } from "#platform/db/generated/client.ts";

export const channelName: z.ZodType<string, string> = z
  .string()
  .trim()
  .regex(/^#?[\p{L}\p{N}][\p{L}\p{N}._-]{0,79}$/u, "use letters, digits and . _ -, with no spaces")
  .overwrite((name) => name.replace(/^#/, ""))
  .describe("A channel, by id or name");

/** A filter for Slack's direct messages with the bot. */
export const DIRECT_MESSAGE: Prisma.ChannelWhereInput = { id: { startsWith: "D" }, name: { startsWith: "dm-" } };

export function visibleChannels(actor: Actor): Prisma.ChannelWhereInput {
  return actor.admin ? {} : { OR: [{ private: false }, { members: { some: { userId: actor.id } } }] };
}

/** Finds a channel by id or name. An unknown name returns a new, unsaved channel, which `ensureChannel` stores. */
export async function findChannel(db: DbClient, actor: Actor, idOrName: string): Promise<Channel> {
  const lower = idOrName.toLowerCase();
  const similar = await db.channel.findMany({
    where: { OR: [{ id: idOrName }, { name: lower }, { name: { equals: idOrName, mode: "insensitive" } }] },
    include: { members: { where: { userId: actor.id } } },
  });
  // Prisma ignores case with ILIKE, which treats `_` as a wildcard, so the matches are filtered again.
  const matches = similar.filter(({ id, name }) => id === idOrName || name.toLowerCase() === lower);
  if (matches.length === 0) return { id: idOrName, name: idOrName, private: false };
  const visible = matches.filter((channel) => !channel.private || actor.admin || channel.members.length > 0);
  // A public Slack channel takes priority over a channel that was created by name alone, unless that one is private:
  // its members' requests would then become public.
  const found =
    visible.find(({ id, name }) => id === idOrName && id !== name) ??
    visible.find((channel) => channel.id === channel.name && channel.private) ??
    visible.find((channel) => channel.id !== channel.name && !channel.private) ??
    visible.find(({ id }) => id === idOrName) ??
    visible[0];
  if (!found) throw new AppError("not_found", `There is no channel ${idOrName}.`);
  return { id: found.id, name: found.name, private: found.private };
}

/** Whether this is a Slack channel that the bot knows, or a direct message with the bot. */
export async function isSlackChannel(db: DbClient, id: string): Promise<boolean> {
  const direct = { where: { AND: [{ id }, DIRECT_MESSAGE] } };
  return (await db.slackChannel.count({ where: { id } })) > 0 || (await db.channel.count(direct)) > 0;
}

export async function ensureChannel(tx: DbClient, channel: Channel): Promise<void> {
  await tx.channel.createMany({ data: channel, skipDuplicates: true });
}

/** Copies the settings stored under a channel's name to its id, if the channel is new. Call this before storing it. */
export async function copySettingsFromName(tx: DbClient, { id, name }: Channel): Promise<void> {
  await tx.$executeRaw`INSERT INTO settings (scope, owner, key, value, "fileValue", "updatedAt")
    SELECT scope, ${id}, key, value, "fileValue", now() FROM settings
    WHERE scope = 'channel' AND owner IN (SELECT id FROM channels WHERE lower(id) = lower(${name}) AND name = id AND NOT private)
      AND NOT EXISTS (SELECT FROM channels WHERE id = ${id})
    ON CONFLICT DO NOTHING`;
}
