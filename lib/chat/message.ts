import { type Command, type Context, execute, publicCommands, textOf } from "#core/command.ts";
import { parseInput } from "#core/input.ts";
import type { Text } from "#core/text.ts";
import { type RunOptions, type RunRequest, requestSchema } from "#runs/request.ts";
import { type Submitted, submit } from "#runs/submit.ts";
import { parseArguments } from "./arguments.ts";
import { usage } from "./help.ts";
import { takeLeadingWords } from "./leading-words.ts";
import { lookUp } from "./lookup.ts";
import { splitWords } from "./words.ts";

export type Handled = Submitted | { reply: Text /** For the asker's eyes only. */; secret: boolean };

/** Text is a command only if it starts with a known group and verb, or is just a one-word command. */
export function commandIn(context: Pick<Context, "features">, text: string): Command | undefined {
  const start = text.trim().split(/\s+/, 3);
  const { found, rest = [] } = lookUp(publicCommands(context), start) ?? {};
  if (found?.name.includes(".")) return found;
  return found?.name !== "ask" && (rest.length === 0 || /^(--|[—–])\w/.test(rest[0] ?? "")) ? found : undefined;
}

/** What every chat does with a message: run it as a command, or submit it as a request. */
export async function handleMessage(context: Context, message: RunRequest, options?: RunOptions): Promise<Handled> {
  const definition = commandIn(context, message.text);
  if (!definition)
    return submit(
      context,
      parseInput(requestSchema, { ...message, ...takeLeadingWords(message.text.trim()) }),
      options,
    );

  const words = splitWords(message.text).slice(definition.name.split(".").length);
  if (words.includes("--help")) return { reply: usage(definition), secret: false };
  const result = await execute(
    { ...context, channelId: message.channel ?? context.channelId },
    definition,
    parseArguments(definition, words),
  );
  return { reply: textOf(definition, result), secret: definition.secret ?? false };
}
