import { z } from "zod";
import type { Actor } from "#core/command.ts";
import { Fault } from "#core/errors.ts";
import type { Tx } from "#db/driver.ts";
import type { Channel, Prisma } from "#db/generated/client.ts";

export const channelName: z.ZodType<string, string> = z
  .string()
  .trim()
  .regex(/^#?[\p{L}\p{N}][\p{L}\p{N}._-]{0,79}$/u, "use letters, digits and . _ -, with no spaces")
  .overwrite((name) => name.replace(/^#/, ""))
  .describe("A channel, by id or name");

export function visibleChannels(actor: Actor): Prisma.ChannelWhereInput {
  return actor.admin ? {} : { OR: [{ private: false }, { members: { some: { userId: actor.id } } }] };
}

/** A channel by id or name. One that nobody has used yet is answered too, and is stored by `keepChannel`. */
export async function findChannel(db: Tx, actor: Actor, idOrName: string): Promise<Channel> {
  const matches = await db.channel.findMany({
    where: { OR: [{ id: idOrName }, { name: { in: [idOrName, idOrName.toLowerCase()] } }] },
    include: { members: { where: { userId: actor.id } } },
  });
  const found = matches.find(({ id }) => id === idOrName) ?? matches[0];
  if (!found) return { id: idOrName, name: idOrName, private: false };
  const { members, ...channel } = found;
  if (channel.private && !actor.admin && members.length === 0)
    throw new Fault("not_found", `There is no channel ${idOrName}.`);
  return channel;
}

export async function keepChannel(tx: Tx, channel: Channel): Promise<void> {
  await tx.channel.createMany({ data: channel, skipDuplicates: true });
}
