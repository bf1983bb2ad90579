import type { Arguments, Names, OptionSyntax } from "../options.ts";
import type { RepoFacts, Repository } from "../repository.ts";
import { UNKNOWN } from "../words.ts";

/** What identity may forbid, besides a change to the checkout. */
export type Act = "push" | "publish" | "merge" | "approve";

type Reading<Result> = (args: Arguments, stdin: string, cwd: string) => Result;

/** What is known of a program, or of one of its verbs. Of any other, the gate assumes nothing. */
export interface Program extends OptionSyntax {
  /** The first operand ends the options. */
  inOrder?: boolean;
  /** With any of these options it does none of what follows. `--help` always is one. */
  unless?: Names;
  /** It does what follows only with one of these options. */
  when?: Names;
  /** The options that name the folder that it works in. */
  chdir?: Names;
  /** Keys may list several names, with spaces between them. */
  verbs?: Programs;
  /** The commands that it starts. */
  runs?: Reading<Iterable<string[]>>;
  /** The shell source that it runs. */
  script?: Reading<string | undefined>;
  /**
   * Which of it and the command that it starts is the command, for a rule that covers every command:
   * the inner one of a `wrapper` (`env`), and the outer one of a `runner` (`npx`). Otherwise both are.
   */
  role?: "wrapper" | "runner";
  /** The script's `$1`, `$2` and so on. */
  scriptArguments?: Reading<string[]>;
  /** What it starts runs in the calling shell, so a `cd` there lasts. */
  sameShell?: boolean;
  /** The paths that it creates, changes or removes. */
  writes?: Reading<readonly string[]>;
  /** The files that `edit` rules are matched against, where it names them more exactly than `writes` does. */
  edits?: Reading<readonly string[]>;
  /** The files whose text it prints, copies or runs. */
  reads?: Reading<readonly string[]>;
  prints?: (args: Arguments, stdin: string, cwd: string, facts: RepoFacts) => string | undefined;
  /** What is known of a repo once it has run. `folder` is relative to where it works. */
  leaves?: Reading<Partial<Repository> | undefined>;
  act?: Act | Reading<Act | undefined>;
}

export type Programs = Record<string, Program>;

/** The folder that it works in. */
export const here = (): string[] => ["."];
export const operands = (args: Arguments): string[] => args.operands;
export const operandsOrHere = (args: Arguments): string[] => (args.operands.length > 0 ? args.operands : ["."]);
export const valuesOf =
  (names: Names) =>
  (args: Arguments): string[] =>
    args.values(names).filter((path) => path !== "-");

/** Starts the command that follows its options and `skip` operands. */
export function wrapper(valued: Names = "", skip = 0): Program {
  return { valued, inOrder: true, role: "wrapper", runs: (args) => [args.operands.slice(skip)] };
}

/** Stands for the names of any files under these paths. */
export const listing = (paths: readonly string[]): string =>
  (paths.length > 0 ? paths : ["."]).map((path) => `${path}/${UNKNOWN}\n`).join("");
