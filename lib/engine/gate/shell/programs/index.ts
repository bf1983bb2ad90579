import { resolvePath } from "../expansion.ts";
import { Arguments } from "../options.ts";
import { FILES } from "./files.ts";
import { FIND } from "./find.ts";
import { FORGES } from "./forges.ts";
import { FORMATTERS } from "./formatters.ts";
import { GIT } from "./git.ts";
import { PACKAGES } from "./packages.ts";
import { PRINTERS } from "./printers.ts";
import type { Program, Programs } from "./program.ts";
import { WRAPPERS } from "./wrappers.ts";

const PROGRAMS: Programs = {
  ...WRAPPERS,
  ...FILES,
  ...PRINTERS,
  ...FIND,
  ...FORMATTERS,
  ...GIT,
  ...FORGES,
  ...PACKAGES,
};

const indexes = new Map<Programs, Map<string, Program>>();

function find(table: Programs, name: string): Program | undefined {
  let index = indexes.get(table);
  if (!index) {
    index = new Map(Object.entries(table).flatMap(([names, known]) => names.split(" ").map((alias) => [alias, known])));
    indexes.set(table, index);
  }
  return index.get(name);
}

export interface RecognisedCommand {
  /** The program and its subcommands, such as `gh pr merge`. */
  name: string;
  /** What the program does. This is empty if the program is unknown or its options disable it. */
  known: Program;
  args: Arguments;
  cwd: string;
}

function descend(name: string, known: Program, words: string[], cwd: string, outer?: Arguments): RecognisedCommand {
  const args = new Arguments(words, known, known.inOrder ?? known.subcommands !== undefined, outer);
  if (args.has("--help") || args.has(known.unless) || (known.when && !args.has(known.when)))
    return { name, known: {}, args, cwd };

  // Cargo takes its toolchain, such as `+nightly`, before the subcommand.
  const [verb = "", ...rest] = args.operands.slice(args.operands[0]?.startsWith("+") ? 1 : 0);
  const inner = known.subcommands && find(known.subcommands, verb);
  const found = inner ? descend(`${name} ${verb}`, inner, rest, cwd, args) : { name, known, args, cwd };
  // Only long options count after a subcommand, which may give a letter another meaning (`git commit -C`).
  const folders = [...args.values(known.chdir), ...(inner ? afterVerb(known, rest) : [])];
  return { ...found, cwd: folders.reduce(resolvePath, found.cwd) };
}

function afterVerb({ chdir }: Program, words: string[]): string[] {
  const long = chdir?.replace(/(^| )-\w\b/g, "");
  return long ? new Arguments(words, { valued: long }, false).values(long) : [];
}

/** Looks up a command's program and subcommands, and parses its arguments accordingly. */
export function recogniseCommand(program: string, words: string[], cwd: string): RecognisedCommand {
  return descend(program, find(PROGRAMS, program) ?? {}, words, cwd);
}
