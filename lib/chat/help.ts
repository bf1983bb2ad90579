import { z } from "zod";
import { type Command, command, publicCommands } from "#core/command.ts";
import { code, lines, type Text } from "#core/text.ts";
import { flagsOf, schemaOf } from "./arguments.ts";
import { lookUp, typedName, unknownCommand } from "./lookup.ts";

export function overview(known: readonly { name: string; summary: string }[]): Text {
  return lines(known.map((one) => [code(typedName(one)), ": ", one.summary]));
}

export function usage(definition: Command): Text {
  const { positional = [] } = definition;
  const options = flagsOf(schemaOf(definition)).map(({ flag, field }) => {
    const name = flag.slice(2);
    const value = field.type === "boolean" ? "" : ` ${field.enum?.join("|") ?? "<value>"}`;
    const label = positional.includes(name) ? `<${name}>${field.enum ? value : ""}` : flag + value;
    return ["  ", code(label), field.description ? `: ${field.description}` : ""];
  });
  const head = [typedName(definition), ...positional.map((name) => `<${name}>`)].join(" ");
  return lines([
    [code(head), ": ", definition.summary, definition.grant ? ` (needs ${definition.grant})` : ""],
    ...options,
  ]);
}

/** Help for one command, for a group of them, or for all. */
export function helpFor(commands: readonly Command[], words: readonly string[]): Text {
  const one = lookUp(commands, words);
  if (one) return usage(one.found);
  const group = commands.filter(({ name }) => words.length === 0 || name.startsWith(`${words[0]}.`));
  if (group.length === 0) throw unknownCommand(commands, words);
  return overview(group);
}

export const help = command({
  name: "help",
  summary: "List the commands, or explain one",
  input: z.strictObject({ command: z.string().trim().optional() }),
  positional: ["command"],
  run: async (context, input) => ({ help: helpFor(publicCommands(context), input.command?.split(/[\s.]+/) ?? []) }),
  text: (result) => result.help,
});
