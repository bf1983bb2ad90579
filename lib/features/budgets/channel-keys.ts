import type { Context } from "#core/command.ts";
import { channelAccount } from "#engine/runs/budgets.ts";
import { visibleChannels } from "#platform/access/channels.ts";

/** Returns the budget keys of the channels that the actor can and cannot see. Channels may share a name, and so a key. */
export async function channelKeys({ db, actor }: Context): Promise<{ visible: string[]; hidden: string[] }> {
  const visible = await db.channel.findMany({ where: visibleChannels(actor) });
  const restricted = await db.channel.findMany({ where: { private: true } });
  const hidden = restricted.filter(({ id }) => !visible.some((channel) => channel.id === id));
  return {
    visible: visible.flatMap((channel) => channelAccount(channel).keys),
    hidden: hidden.flatMap((channel) => channelAccount(channel).keys),
  };
}
