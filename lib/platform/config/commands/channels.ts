import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { code, lines } from "#core/text.ts";
import { audit } from "#platform/access/audit.ts";
import { channelName, findChannel } from "#platform/access/channels.ts";
import { replaceMembers } from "#platform/access/commands/channel-access.ts";
import { userNames } from "#platform/access/users.ts";
import { isNamedBy, loadOwnerLayers, visibleLayers } from "../layers.ts";
import { describeValues } from "./target.ts";

export const listChannels = command({
  name: "channels.list",
  summary: "List the channels that you can see, with their settings",
  input: z.strictObject({}),
  // The output names the requester's private channels.
  secret: true,
  async run({ db, actor, config }) {
    const stored = await db.channel.findMany({ include: { members: { where: { userId: actor.id } } } });
    const unused = Object.keys(config.current.channels)
      .filter((key) => !stored.some((channel) => isNamedBy(key, channel)))
      .map((key) => key.replace(/^#/, ""));
    const inSlack = new Set(
      stored.filter((channel) => channel.id !== channel.name && !channel.private).map(({ name }) => name),
    );
    const channels = [
      ...stored.filter((channel) =>
        channel.private ? actor.admin || channel.members.length > 0 : !inSlack.has(channel.id),
      ),
      ...unused.map((name) => ({ id: name, name, private: false })),
    ].sort((a, b) => a.name.localeCompare(b.name));
    const owners = channels.map(({ id, name }) => ({ scope: "channel" as const, id, name }));
    const layers = visibleLayers(actor, await loadOwnerLayers(db, config.current, owners));
    return {
      channels: channels.map(({ id, name, private: isPrivate }, index) => ({
        id,
        name,
        private: isPrivate,
        settings: { ...layers[index]?.file, ...layers[index]?.stored },
      })),
    };
  },
  text: ({ channels }) =>
    channels.length === 0
      ? "There are no channels yet. One exists from its first use."
      : lines(
          channels.map(({ id, name, settings, private: isPrivate }) => [
            code(`#${name}`),
            id === name ? "" : ` (${id})`,
            isPrivate ? " (private)" : "",
            Object.keys(settings).length > 0 ? [": ", describeValues(settings)] : "",
          ]),
        ),
});

export const addChannel = command({
  name: "channels.add",
  summary: "Add a channel ahead of its first use",
  input: z.strictObject({
    name: channelName.describe("The channel's name"),
    private: z.boolean().default(false).describe("Show it and its runs only to you, its members and admins"),
    members: userNames.optional().describe("The other members, as in alice,bob. This makes it private"),
  }),
  positional: ["name"],
  grant: "config:write",
  run: ({ db, actor }, { name, members, ...input }) =>
    db.$transaction(async (tx) => {
      const isPrivate = input.private || members !== undefined;
      const found = await findChannel(tx, actor, name);
      const channel = { ...found, private: found.private || isPrivate };
      const { count } = await tx.channel.createMany({ data: channel, skipDuplicates: true });
      if (count === 0 && isPrivate)
        throw new AppError("conflict", `#${name} is already there. Set who can see it with \`channels access\`.`);
      const names = isPrivate ? await replaceMembers(tx, channel.id, [actor.name, ...(members ?? [])]) : undefined;
      if (count > 0) await audit(tx, actor, "channels.add", { name, members: names });
      return { ...channel, added: count > 0 };
    }),
  text: ({ name, added }) => [code(`#${name}`), added ? " is added." : " is already there."],
});
