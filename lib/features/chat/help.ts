import { z } from "zod";
import { type Command, command, publicCommands } from "#core/command.ts";
import { code, lines, type Text, toPlain } from "#core/text.ts";
import { byGroup, matchCommand, typedName, unknownCommand } from "./lookup.ts";
import { referenceGroups, referenceOf } from "./reference.ts";

export function overview(known: readonly { name: string; summary: string }[]): Text {
  return lines(known.map((entry) => [code(typedName(entry)), ": ", entry.summary]));
}

export function summaryOf({ summary, grant }: Command): string {
  return grant ? `${summary} (needs ${grant})` : summary;
}

export function usage(definition: Command): Text {
  const reference = referenceOf(definition);
  return lines([
    [code(reference.usage), ": ", summaryOf(definition)],
    ...reference.options.map(({ label, about }) => ["  ", code(label), about && `: ${about}`]),
  ]);
}

/** Returns the help for one command, a group of commands, or all commands. */
export function helpFor(commands: readonly Command[], words: readonly string[]): Text {
  const entry = matchCommand(commands, words);
  if (entry) return usage(entry.found);
  const group = commands.filter(({ name }) => words.length === 0 || name.startsWith(`${words[0]}.`));
  if (group.length === 0) throw unknownCommand(commands, words);
  return overview(group.sort(byGroup));
}

export const help = command({
  name: "help",
  summary: "List the commands, or explain one",
  input: z.strictObject({ command: z.string().trim().optional().describe("A command or a group, such as config") }),
  positional: ["command"],
  async run(context, input) {
    const spans = helpFor(publicCommands(context), input.command?.split(/[\s.]+/).filter(Boolean) ?? []);
    // API clients get plain text. Chat gets the formatted spans, from a property that is left out of the JSON.
    return Object.defineProperty({ help: toPlain(spans), spans }, "spans", { enumerable: false });
  },
  text: (result) => result.spans,
});

export const reference = command({
  name: "help.reference",
  summary: "Every command, for the reference page",
  internal: true,
  input: z.strictObject({}),
  run: async (context) => ({ groups: referenceGroups(publicCommands(context)) }),
});
