import { pause } from "#core/abort.ts";
import type { Actor } from "#core/command.ts";
import { logError } from "#core/log.ts";
import { serialByKey } from "#core/serial.ts";
import type { Services } from "#core/services.ts";
import { announceAccessChange } from "#platform/access/changes.ts";
import { copySettingsFromName } from "#platform/access/channels.ts";
import { keepSettingsAfterRename } from "#platform/config/supersede.ts";
import type { Channel } from "#platform/db/generated/client.ts";
import type { Bot } from "./bot.ts";
import { listAll, slackErrorCode } from "./client.ts";
import { repeatHourly } from "./retry.ts";

/** Slack sends an event when a channel changes. This limits how long a missed event leaves stale data. */
const MAX_AGE_MS = 60_000;
/** Leaves half of the rate limit for users who are waiting for a reply. */
const SWEEP_GAP_MS = 2400;

const inTurn = serialByKey();

export const isDirectMessage = (channel: string): boolean => channel.startsWith("D");

async function storeChannel({ db, bus, config }: Services, channel: Channel, members: string[]): Promise<void> {
  const { id } = channel;
  await db.$transaction(async (tx) => {
    await copySettingsFromName(tx, channel);
    if (await tx.channel.count({ where: { id, name: { not: channel.name } } }))
      await keepSettingsAfterRename(tx, config.current, { scope: "channel", ...channel });
    await tx.channel.upsert({ where: { id }, create: channel, update: channel });
    const people = await tx.identity.findMany({ where: { provider: "slack", subject: { in: members } } });
    await tx.membership.deleteMany({ where: { channelId: id } });
    const data = people.map(({ userId }) => ({ channelId: id, userId }));
    await tx.membership.createMany({ data, skipDuplicates: true });
    const syncedAt = new Date();
    if (!isDirectMessage(id))
      await tx.slackChannel.upsert({ where: { id }, create: { id, syncedAt }, update: { syncedAt } });
  });
  announceAccessChange({ bus });
}

/**
 * Copies a channel's name, privacy and members from Slack. It fetches the current state, so event order does not
 * matter.
 */
export function syncChannel(bot: Bot, id: string): Promise<void> {
  const { web } = bot;
  const { db } = bot.services;
  return inTurn(id, async () => {
    try {
      const { channel = {} } = await web.conversations.info({ channel: id });
      const isPrivate = channel.is_private !== false || channel.is_mpim === true;
      const members = isPrivate
        ? await listAll(web, "conversations.members", { channel: id }, (page) => page.members)
        : [];
      await storeChannel(bot.services, { id, name: channel.name ?? id, private: isPrivate }, members);
    } catch (error) {
      if (slackErrorCode(error) !== "channel_not_found") throw error;
      // The channel was deleted, or is private and the bot is not in it, so no members are known.
      const known = await db.channel.findUnique({ where: { id } });
      if (known && !(await db.slackChannel.count({ where: { id } }))) return;
      await storeChannel(bot.services, { id, name: known?.name ?? id, private: true }, []);
    }
  });
}

/** Returns the stored channel, syncing it from Slack first if the copy is stale. */
export async function getFreshChannel(bot: Bot, id: string): Promise<Channel> {
  const { db } = bot.services;
  if (!(await db.slackChannel.count({ where: { id, syncedAt: { gt: new Date(Date.now() - MAX_AGE_MS) } } })))
    await syncChannel(bot, id);
  return db.channel.findUniqueOrThrow({ where: { id } });
}

/** Ensures that the channel in which a user just wrote is stored and, if it is private, lists the user as a member. */
export async function ensureChannelMember(bot: Bot, id: string, actor: Actor, subject: string): Promise<void> {
  const { db } = bot.services;
  const isMember = async (): Promise<boolean> =>
    (await db.membership.count({ where: { channelId: id, userId: actor.id } })) > 0;
  if (isDirectMessage(id)) {
    if (!(await isMember()))
      await inTurn(id, () => storeChannel(bot.services, { id, name: `dm-${actor.name}`, private: true }, [subject]));
  } else if ((await getFreshChannel(bot, id)).private && !(await isMember())) await syncChannel(bot, id);
}

/** Lists the channels that the bot is in or, with `user`, the channels that it shares with that user. */
function listChannels({ web }: Bot, types: string, user?: string): Promise<string[]> {
  return listAll(web, "users.conversations", { types, user }, (page) => page.channels?.flatMap(({ id }) => id ?? []));
}

export async function syncPrivateChannelsOf(bot: Bot, subject: string): Promise<void> {
  for (const id of await listChannels(bot, "private_channel,mpim", subject)) await syncChannel(bot, id);
}

/** Periodically syncs every channel, to catch changes made while no node was listening. */
export function syncChannelsPeriodically(bot: Bot): Promise<void> {
  const { signal, services } = bot;
  return repeatHourly("could not list Slack's channels", signal, async () => {
    const known = (await services.db.slackChannel.findMany()).map(({ id }) => id);
    for (const id of new Set([...known, ...(await listChannels(bot, "public_channel,private_channel"))])) {
      if (signal.aborted) return;
      await syncChannel(bot, id).catch(logError("could not read a Slack channel"));
      await pause(SWEEP_GAP_MS, signal);
    }
  });
}
