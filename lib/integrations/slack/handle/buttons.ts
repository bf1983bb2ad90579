import { execute, formatResult, publicCommands } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { parseJson } from "#core/http.ts";
import type { Bot } from "../bot.ts";
import { resolveSlackActor } from "../people.ts";
import type { ButtonPress } from "../receive/incoming.ts";
import { BUTTONS } from "../show/blocks.ts";
import { claimCommand } from "./claim.ts";

/** Runs a button's command as the user who pressed it, so the command's usual permission checks apply. */
export async function handleButtonPress(bot: Bot, press: ButtonPress): Promise<void> {
  const { services, sender } = bot;
  const name = Object.entries(BUTTONS).find(([action]) => action === press.action.split(":")[0])?.[1].command;
  const definition = publicCommands(services).find((candidate) => candidate.name === name);
  if (!definition) throw new AppError("not_found", "This button no longer does anything.");
  const actor = await resolveSlackActor(bot, press.user);
  if (!actor) return;

  await claimCommand(services.db, press.id);
  const context = { ...services, actor, surface: "slack" as const, channelId: press.channel };
  const result = await execute(context, definition, parseJson(Buffer.from(press.value)));
  // Only this button needs a reply. The other buttons' messages are edited to show the result.
  if (press.action === "allow_host") await sender.say(press, [actor.name, ": ", formatResult(definition, result)]);
}
