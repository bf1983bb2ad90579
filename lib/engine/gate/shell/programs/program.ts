import { UNKNOWN } from "../expansion.ts";
import type { Arguments, OptionNames, OptionSyntax } from "../options.ts";
import type { RepoFacts, Repository } from "../repository.ts";

/** An action that the run's identity may forbid, besides changing the checkout. */
export type RestrictedAction = "push" | "publish" | "merge" | "approve";

type FromArguments<Result> = (args: Arguments, stdin: string, cwd: string) => Result;

/** Describes a program or one of its subcommands. The gate assumes nothing about programs that are not described. */
export interface Program extends OptionSyntax {
  /** True if the first operand ends the options. */
  inOrder?: boolean;
  /** Options that disable everything described here. `--help` always does. */
  unless?: OptionNames;
  /** If set, this description applies only when one of these options is present. */
  when?: OptionNames;
  /** Options that set the working directory. */
  chdir?: OptionNames;
  /** The subcommands. A key may list several names, separated by spaces. */
  subcommands?: Programs;
  /** The commands that the program starts. */
  runs?: FromArguments<Iterable<string[]>>;
  /** The shell source that the program runs. */
  script?: FromArguments<string | undefined>;
  /**
   * Chooses the command that a catch-all rule applies to: the inner command of a `wrapper` (`env`), or the outer
   * command of a `runner` (`npx`). With no role, the rule applies to both.
   */
  role?: "wrapper" | "runner";
  /** The script's `$1`, `$2` and so on. */
  scriptArguments?: FromArguments<string[]>;
  /** True if the inner command runs in the calling shell, so that its `cd` persists. */
  sameShell?: boolean;
  /** The paths that the program creates, changes or removes. */
  writes?: FromArguments<readonly string[]>;
  /** The files that `edit` rules are matched against, if they are known more exactly than `writes`. */
  edits?: FromArguments<readonly string[]>;
  /** The files whose contents the program prints, copies or runs. */
  reads?: FromArguments<readonly string[]>;
  /** Returns a value if the program prints lines from whatever files it finds under a folder. */
  searchesFolders?: FromArguments<{ namesFiles: boolean } | undefined>;
  prints?: (args: Arguments, stdin: string, cwd: string, facts: RepoFacts) => string | undefined;
  /** What is known about a repo after the program has run. `folder` is relative to the working directory. */
  repoAfter?: FromArguments<Partial<Repository> | undefined>;
  act?: RestrictedAction | FromArguments<RestrictedAction | undefined>;
}

export type Programs = Record<string, Program>;

export const currentFolder = (): string[] => ["."];
export const operands = (args: Arguments): string[] => args.operands;
export const operandsOrCurrentFolder = (args: Arguments): string[] =>
  args.operands.length > 0 ? args.operands : ["."];
export const optionPaths =
  (names: OptionNames) =>
  (args: Arguments): string[] =>
    args.values(names).filter((path) => path !== "-");

/** Describes a program that starts the command that follows its options and its first `skip` operands. */
export function wrapper(valued: OptionNames = "", skip = 0): Program {
  return { valued, inOrder: true, role: "wrapper", runs: (args) => [args.operands.slice(skip)] };
}

/** Returns placeholder output that stands for the names of any files under these paths. */
export const fileListing = (paths: readonly string[]): string =>
  (paths.length > 0 ? paths : ["."]).map((path) => `${path}/${UNKNOWN}\n`).join("");
