import { z } from "zod";
import { type Context, requireGrant } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { code, joinText, type Text } from "#core/text.ts";
import { channelName, findChannel } from "#platform/access/channels.ts";
import type { Channel } from "#platform/db/generated/client.ts";
import { DEPLOYMENT, type Owner, type Values } from "../layers.ts";

export const targetFields = {
  scope: z.enum(["me", "channel", "deployment"]),
  channel: channelName.optional(),
};

type Target = z.output<z.ZodObject<typeof targetFields>>;

/** Returns the channel that the command names, or else the channel where it was typed. */
export async function resolveTargetChannel(
  { db, actor, channelId }: Context,
  named: string | undefined,
): Promise<Channel | undefined> {
  const wanted = named ?? channelId;
  return wanted === undefined ? undefined : findChannel(db, actor, wanted);
}

export async function resolveOwner(context: Context, target: Target): Promise<Owner> {
  if (target.scope === "me") return { scope: "user", id: context.actor.id, name: context.actor.name };
  if (target.scope === "deployment") return DEPLOYMENT;
  const channel = await resolveTargetChannel(context, target.channel);
  if (!channel) throw new AppError("invalid", "Say which channel, with --channel.");
  return { scope: "channel", id: channel.id, name: channel.name };
}

/** Returns the owner of the settings to change. Throws if the actor may not change them. */
export async function requireWritableOwner(context: Context, target: Target): Promise<Owner> {
  if (target.scope !== "me") requireGrant(context.actor, "config:write");
  return resolveOwner(context, target);
}

export function describeOwner({ scope, name }: Owner): Text {
  return { user: "you", channel: `#${name}`, defaults: "the deployment" }[scope];
}

/** Formats settings for a reply. Instructions appear only as a length, because a whole channel may read the reply. */
export function describeValues(values: Values): Text {
  const describe = ([key, value]: [string, unknown]): Text =>
    key === "instructions" ? `instructions (${String(value).length} characters)` : [key, " ", code(String(value))];
  return joinText(Object.entries(values).map(describe), ", ");
}
