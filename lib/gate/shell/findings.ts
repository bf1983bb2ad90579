import type { Arguments } from "./options.ts";
import type { Act } from "./programs/program.ts";

export const MAX_COMMAND_BYTES = 128_000;
export const MAX_NESTING = 32;
export const MAX_COMMANDS = 5000;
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

/** All that a line of shell can be seen to do. */
export class Findings {
  readonly commands: SimpleCommand[] = [];
  readonly pipelines: string[] = [];
  /** `path` is absolute, or UNKNOWN. */
  readonly writes: { path: string; by: string }[] = [];
  readonly acts: { act: Act; by: string; args: Arguments }[] = [];
  private steps = 0;
  private characters = 0;

  /** Counts one command towards the limits. */
  spend(words: readonly string[]): void {
    for (const word of words) this.characters += word.length + 1;
    if (++this.steps > MAX_COMMANDS) throw pastLimit(`holds more than ${MAX_COMMANDS} commands`);
    if (this.characters > MAX_EXPANDED_CHARACTERS) throw pastLimit("expands to too much text");
  }
}
