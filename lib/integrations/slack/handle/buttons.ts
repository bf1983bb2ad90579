import { execute, publicCommands, textOf } from "#core/command.ts";
import { Fault } from "#core/errors.ts";
import { parseJson } from "#core/http.ts";
import type { Bot } from "../bot.ts";
import { admit } from "../people.ts";
import type { Press } from "../receive/incoming.ts";
import { BUTTONS } from "../show/blocks.ts";
import { beginOnce } from "./claim.ts";

/** Runs a button's command as the user who pressed it, so the command's usual permission checks apply. */
export async function onPress(bot: Bot, press: Press): Promise<void> {
  const { services, sender } = bot;
  const name = Object.entries(BUTTONS).find(([action]) => action === press.action)?.[1].command;
  const definition = publicCommands(services).find((candidate) => candidate.name === name);
  if (!definition) throw new Fault("not_found", "This button no longer does anything.");
  const actor = await admit(bot, press.user);
  if (!actor) return;

  await beginOnce(services.db, press.id);
  const context = { ...services, actor, surface: "slack" as const, channelId: press.channel };
  const result = await execute(context, definition, parseJson(Buffer.from(press.value)));
  // Only this button needs a reply. The other buttons' messages are edited to show the result.
  if (press.action === "allow_host") await sender.say(press, [actor.name, ": ", textOf(definition, result)]);
}
