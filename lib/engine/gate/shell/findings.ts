import { posix } from "node:path";
import { OTHER_REPOS, WORKSPACE } from "#core/constants.ts";
import { isUnder } from "#core/paths.ts";
import { resolvePath, UNKNOWN } from "./expansion.ts";
import type { Arguments } from "./options.ts";
import type { RestrictedAction } from "./programs/program.ts";
import type { RepoFacts, Repository } from "./repository.ts";

export const MAX_COMMAND_BYTES = 128_000;
export const MAX_NESTING = 32;
const MAX_COMMANDS = 5000;
/** Each part of a word counts towards this limit, every time it is read. */
const MAX_WORDS = 20_000;
/** Loops and substitutions can expand to much more text than the command itself contains. */
const MAX_EXPANDED_CHARACTERS = 2_000_000;

/** As in git's pathspecs, a name with this prefix is relative to the top of the repo. */
export const FROM_TOP = ":/";

/** Returns the folders that may be the top of the checkout that holds `cwd`. A repo's name can have slashes. */
function possibleTops(cwd: string): string[] {
  if (!isUnder(OTHER_REPOS, cwd) || cwd === OTHER_REPOS) return [WORKSPACE];
  const parts = posix.relative(OTHER_REPOS, cwd).split("/", MAX_NESTING);
  return parts.map((_, index) => posix.join(OTHER_REPOS, ...parts.slice(0, index + 1)));
}

export interface SimpleCommand {
  /** The command's words, with quotes removed. */
  words: readonly string[];
  /** The words, joined with spaces. */
  text: string;
  /**
   * Other forms of the command: as it was typed, and without the program's folder or the options before its subcommand.
   */
  spellings: string[];
  /** True if the command only wraps another one or is part of one. Catch-all rules skip such commands. */
  incidental: boolean;
}

/** A file or folder that a command names. `path` is absolute, and may be a glob or have unknown parts. */
export interface FileUse {
  access: "read" | "edit";
  path: string;
}

/** A search that prints lines from whatever files it finds under a folder. */
export interface FolderSearch {
  /** Such as `rg` or `git grep`. */
  program: string;
  words: readonly string[];
  cwd: string;
  /** True if each line that it prints starts with the name of its file. */
  namesFiles: boolean;
}

/** The error for a command that cannot be analysed. Its message is shown to the model. */
export class UnreadableCommandError extends Error {
  readonly rule: string;

  constructor(rule: "shell:syntax" | "shell:limit", message: string) {
    super(message);
    this.rule = rule;
  }
}

export const commandLimitError = (what: string): UnreadableCommandError =>
  new UnreadableCommandError(
    "shell:limit",
    `The command ${what}. Split it up, or put long text in a file with the write tool.`,
  );

export const nestingLimitError = (): UnreadableCommandError =>
  commandLimitError(`is nested more than ${MAX_NESTING} levels deep`);

const tooMuchText = (): UnreadableCommandError => commandLimitError("expands to too much text");

/** Replaces each `mark` in the words with `value`, as `xargs -I` and `find -exec` do. */
export function substituteMark(words: readonly string[], mark: string, value: string): string[] {
  const pieces = words.map((word) => word.split(mark));
  if ((pieces.flat().length - words.length) * value.length > MAX_EXPANDED_CHARACTERS) throw tooMuchText();
  return pieces.map((parts) => parts.join(value));
}

/** Everything that a shell command visibly does. */
export class Findings {
  readonly commands: SimpleCommand[] = [];
  readonly pipelines: string[] = [];
  /** The paths that the command changes. `path` is absolute, or UNKNOWN. */
  readonly writes: { path: string; by: string }[] = [];
  readonly files: FileUse[] = [];
  readonly searches: FolderSearch[] = [];
  readonly acts: { act: RestrictedAction; by: string; args: Arguments; cwd: string; facts: RepoFacts }[] = [];
  /** The repo that was changed last. It lives on disk, so a change made in a subshell persists. */
  repository?: Repository;
  /**
   * The first piece of syntax that sets a variable or evaluates text, such as arithmetic. It can change what a program
   * does, or start one, in ways that the other findings do not show.
   */
  opaque?: string;
  private steps = 0;
  private words = 0;
  private characters = 0;

  get commits(): boolean {
    return this.writes.some(({ by }) => by === "git commit");
  }

  /**
   * Records a file for the `read` or `edit` rules. A name such as `$DIR/.env` counts, even though its folder is
   * unknown.
   */
  addFile(access: FileUse["access"], cwd: string, name: string): void {
    // `.` is skipped because it also stands for the unknown files that `npm` or `git commit` changes.
    if (name === "." || name === "-" || name === "" || name === UNKNOWN) return;
    if (name.startsWith(FROM_TOP)) {
      for (const top of possibleTops(cwd)) this.addFile(access, cwd, `${top}/${name.slice(FROM_TOP.length)}`);
      return;
    }
    const resolved = resolvePath(cwd, name);
    const path = resolved === UNKNOWN ? posix.join("/", UNKNOWN, name) : resolved;
    // A line from `fileListing` stands for a path and everything under it.
    const listed = path.endsWith(`/${UNKNOWN}`) ? posix.dirname(path) : path;
    this.files.push({ access, path: this.countText(listed) });
  }

  /** Counts one command towards the limits. */
  countCommand(words: readonly string[]): void {
    for (const word of words) this.countText(word);
    if (++this.steps > MAX_COMMANDS) throw commandLimitError(`holds more than ${MAX_COMMANDS} commands`);
  }

  countWords(count: number): void {
    this.words += count;
    if (this.words > MAX_WORDS) throw commandLimitError(`holds more than ${MAX_WORDS} words`);
  }

  /** Counts the text towards the size limit, and returns it. */
  countText(text: string): string {
    this.characters += text.length + 1;
    if (this.characters > MAX_EXPANDED_CHARACTERS) throw tooMuchText();
    return text;
  }
}
