import { posix } from "node:path";
import type { Arguments } from "./options.ts";
import type { Act } from "./programs/program.ts";
import type { RepoFacts, Repository } from "./repository.ts";
import { resolvePath, UNKNOWN } from "./words.ts";

export const MAX_COMMAND_BYTES = 128_000;
export const MAX_NESTING = 32;
const MAX_COMMANDS = 5000;
/** Each piece of a word counts, each time that it is read. */
const MAX_WORDS = 20_000;
/** Loops and substitutions can make much more text than the command has. */
const MAX_EXPANDED_CHARACTERS = 2_000_000;

export interface SimpleCommand {
  /** Its words without their quotes. */
  text: string;
  /** The same command in other words: as it was typed, and with no folder and no options before its verb. */
  spellings: string[];
  /** It only carries another command, or is a part of one. A rule that covers every command passes over it. */
  incidental: boolean;
}

/** A file or folder that a command names. `path` is absolute, and may be a glob or have unknown parts. */
export interface FileUse {
  access: "read" | "edit";
  path: string;
}

/** Why a command cannot be judged. The message is for the model. */
export class Unreadable extends Error {
  readonly rule: string;

  constructor(rule: "shell:syntax" | "shell:limit", message: string) {
    super(message);
    this.rule = rule;
  }
}

export const pastLimit = (what: string): Unreadable =>
  new Unreadable("shell:limit", `The command ${what}. Split it up, or put long text in a file with the write tool.`);

export const tooDeep = (): Unreadable => pastLimit(`is nested more than ${MAX_NESTING} levels deep`);

const tooMuchText = (): Unreadable => pastLimit("expands to too much text");

/** Puts a value in place of each mark, as `xargs -I` and `find -exec` do. */
export function substituted(words: readonly string[], mark: string, value: string): string[] {
  const pieces = words.map((word) => word.split(mark));
  if ((pieces.flat().length - words.length) * value.length > MAX_EXPANDED_CHARACTERS) throw tooMuchText();
  return pieces.map((parts) => parts.join(value));
}

/** All that a line of shell can be seen to do. */
export class Findings {
  readonly commands: SimpleCommand[] = [];
  readonly pipelines: string[] = [];
  /** `path` is absolute, or UNKNOWN. */
  readonly writes: { path: string; by: string }[] = [];
  readonly files: FileUse[] = [];
  readonly acts: { act: Act; by: string; args: Arguments; cwd: string; facts: RepoFacts }[] = [];
  /** The repo that was last changed. It is on disk, so a subshell's change to it lasts. */
  repository?: Repository;
  private steps = 0;
  private words = 0;
  private characters = 0;

  get commits(): boolean {
    return this.writes.some(({ by }) => by === "git commit");
  }

  /** Notes a file for the `read` or `edit` rules. A name such as `$DIR/.env` counts, though its folder is unknown. */
  use(access: FileUse["access"], cwd: string, name: string): void {
    // `.` also stands for whatever a program such as `npm` or `git commit` changes, which is not evident.
    if (name === "." || name === "-" || name === "" || name === UNKNOWN) return;
    const resolved = resolvePath(cwd, name);
    const path = resolved === UNKNOWN ? posix.join("/", UNKNOWN, name) : resolved;
    // A line of a listing stands for a path and for anything under it.
    const listed = path.endsWith(`/${UNKNOWN}`) ? posix.dirname(path) : path;
    this.files.push({ access, path: this.counted(listed) });
  }

  /** Counts one command towards the limits. */
  spend(words: readonly string[]): void {
    for (const word of words) this.counted(word);
    if (++this.steps > MAX_COMMANDS) throw pastLimit(`holds more than ${MAX_COMMANDS} commands`);
  }

  spendWords(count: number): void {
    this.words += count;
    if (this.words > MAX_WORDS) throw pastLimit(`holds more than ${MAX_WORDS} words`);
  }

  /** Counts a text towards the limits, and answers it. */
  counted(text: string): string {
    this.characters += text.length + 1;
    if (this.characters > MAX_EXPANDED_CHARACTERS) throw tooMuchText();
    return text;
  }
}
