import { z } from "zod";
import { command } from "#core/command.ts";
import { code, lines } from "#core/text.ts";
import { audit } from "#platform/access/audit.ts";
import { channelName, findChannel } from "#platform/access/channels.ts";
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
      ...stored.filter(
        (channel) => !inSlack.has(channel.id) && (!channel.private || actor.admin || channel.members.length > 0),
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
          channels.map(({ id, name, settings }) => [
            code(`#${name}`),
            id === name ? "" : ` (${id})`,
            Object.keys(settings).length > 0 ? [": ", describeValues(settings)] : "",
          ]),
        ),
});

export const addChannel = command({
  name: "channels.add",
  summary: "Add a channel ahead of its first use",
  input: z.strictObject({ name: channelName.describe("The channel's name") }),
  positional: ["name"],
  grant: "config:write",
  run: ({ db, actor }, { name }) =>
    db.$transaction(async (tx) => {
      const channel = await findChannel(tx, actor, name);
      const { count } = await tx.channel.createMany({ data: channel, skipDuplicates: true });
      if (count > 0) await audit(tx, actor, "channels.add", { name });
      return { ...channel, added: count > 0 };
    }),
  text: ({ name, added }) => [code(`#${name}`), added ? " is added." : " is already there."],
});
