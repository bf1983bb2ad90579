import { keepSettingsAfterRename } from "#platform/config/supersede.ts";
import type { Bot } from "../bot.ts";
import { syncChannel } from "../channels.ts";

/**
 * Moves a channel's data to its new Slack id. The new id may already have rows, if a message arrived under it first.
 */
export async function moveChannel(bot: Bot, from: string, to: string): Promise<void> {
  await syncChannel(bot, to);
  const { db, config } = bot.services;
  await db.$transaction(async (tx) => {
    await tx.$executeRaw`DELETE FROM settings WHERE scope = 'channel' AND owner = ${to}
      AND key IN (SELECT key FROM settings WHERE scope = 'channel' AND owner = ${from})`;
    await tx.setting.updateMany({ where: { scope: "channel", owner: from }, data: { owner: to } });
    await keepSettingsAfterRename(tx, config.current, {
      scope: "channel",
      ...(await tx.channel.findUniqueOrThrow({ where: { id: to } })),
    });
    await tx.$executeRaw`UPDATE slack_threads SET channel = ${to}
      WHERE channel = ${from} AND ts NOT IN (SELECT ts FROM slack_threads WHERE channel = ${to})`;

    const byId = { where: { channelId: from }, data: { channelId: to } };
    await tx.thread.updateMany(byId);
    await tx.run.updateMany(byId);
    const byChannel = { where: { channel: from }, data: { channel: to } };
    await tx.schedule.updateMany(byChannel);
    await tx.slackRun.updateMany(byChannel);
    await tx.slackChannel.deleteMany({ where: { id: from } });
    await tx.channel.deleteMany({ where: { id: from } });
  });
}
