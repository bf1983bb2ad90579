import { z } from "zod";
import { type Command, command, publicCommands } from "#core/command.ts";
import { code, lines, type Text, toPlain } from "#core/text.ts";
import { lookUp, typedName, unknownCommand } from "./lookup.ts";
import { referenceGroups, referenceOf } from "./reference.ts";

export function overview(known: readonly { name: string; summary: string }[]): Text {
  return lines(known.map((one) => [code(typedName(one)), ": ", one.summary]));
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
  input: z.strictObject({ command: z.string().trim().optional().describe("A command or a group, such as config") }),
  positional: ["command"],
  async run(context, input) {
    const spans = helpFor(publicCommands(context), input.command?.split(/[\s.]+/).filter(Boolean) ?? []);
    // Programs get the words alone. Chat gets them with their markup, from a property that JSON leaves out.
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
