import { parseArgs } from "node:util";
import { AppError, messageOf } from "#core/errors.ts";

export const wantsHelp = (args: readonly string[]): boolean => args.includes("--help") || args.includes("-h");

/** Parses a program's string options. With `subject`, it also requires exactly one positional argument. */
export function parseProgramOptions<Name extends string>(
  args: string[],
  { names, subject, usage }: { names: readonly Name[]; subject?: string; usage: string },
): { values: Partial<Record<Name, string>>; positionals: string[] } {
  const options = Object.fromEntries(names.map((name) => [name, { type: "string" as const }]));
  try {
    const { values, positionals } = parseArgs({ args, options, allowPositionals: subject !== undefined });
    if (subject && positionals.length !== 1) throw new Error(`Name one ${subject}.`);
    return { values: values as Partial<Record<Name, string>>, positionals };
  } catch (error) {
    throw new AppError("invalid", `${messageOf(error)}\n\n${usage}`);
  }
}
