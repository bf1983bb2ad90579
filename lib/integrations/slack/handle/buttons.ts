import { execute, publicCommands, textOf } from "#core/command.ts";
import { Fault } from "#core/errors.ts";
import { parseJson } from "#core/http.ts";
import type { Bot } from "../bot.ts";
import { admit } from "../people.ts";
import type { Press } from "../receive/incoming.ts";
import { BUTTONS } from "../show/blocks.ts";
import { beginOnce } from "./claim.ts";

/** A button runs its command as whoever pressed it, so the command's own checks decide. */
export async function onPress(bot: Bot, press: Press): Promise<void> {
  const { services, sender } = bot;
  const name = Object.entries(BUTTONS).find(([action]) => action === press.action)?.[1].command;
  const definition = publicCommands(services).find((one) => one.name === name);
  if (!definition) throw new Fault("not_found", "This button no longer does anything.");
  const actor = await admit(bot, press.user);
  if (!actor) return;

  await beginOnce(services.db, press.id);
  const context = { ...services, actor, surface: "slack" as const, channelId: press.channel };
  const result = await execute(context, definition, parseJson(Buffer.from(press.value)));
  // The other buttons' messages are edited to show what happened.
  if (press.action === "allow_host") await sender.say(press, [actor.name, ": ", textOf(definition, result)]);
}
