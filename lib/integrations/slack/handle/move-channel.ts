import { moveSpend } from "#engine/runs/monthly-spend.ts";
import { channelBudgetKey, fileValueOfBudget } from "#platform/config/budgets.ts";
import { keepSettingsAfterRename } from "#platform/config/supersede.ts";
import type { Bot } from "../bot.ts";
import { syncChannel } from "../channels.ts";
import { moveThreads } from "../sql.ts";

/**
 * Moves a channel's data to its new Slack id. The new id may already have rows, if a message arrived under it first.
 */
export async function moveChannel(bot: Bot, from: string, to: string): Promise<void> {
  await syncChannel(bot, to);
  const { db, config } = bot.services;
  await db.$transaction(async (tx) => {
    const moving = await tx.setting.findMany({ where: { scope: "channel", owner: from }, select: { key: true } });
    await tx.setting.deleteMany({ where: { scope: "channel", owner: to, key: { in: moving.map(({ key }) => key) } } });
    await tx.setting.updateMany({ where: { scope: "channel", owner: from }, data: { owner: to } });
    await keepSettingsAfterRename(tx, config.current, {
      scope: "channel",
      ...(await tx.channel.findUniqueOrThrow({ where: { id: to } })),
    });
    await moveThreads(tx, from, to);

    const byId = { where: { channelId: from }, data: { channelId: to } };
    await tx.thread.updateMany(byId);
    await tx.run.updateMany(byId);
    await moveSpend(tx, `channel:${from}`, `channel:${to}`);
    const key = channelBudgetKey(to);
    if (!(await tx.budget.count({ where: { key } })))
      await tx.budget.updateMany({
        where: { key: channelBudgetKey(from) },
        data: { key, fileValue: fileValueOfBudget(config.current, key) },
      });
    const byChannel = { where: { channel: from }, data: { channel: to } };
    await tx.schedule.updateMany(byChannel);
    await tx.slackRun.updateMany(byChannel);
    await tx.slackChannel.deleteMany({ where: { id: from } });
    await tx.channel.deleteMany({ where: { id: from } });
  });
}
