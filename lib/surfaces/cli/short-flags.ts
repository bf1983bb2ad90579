import type { Command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { parseArguments } from "#features/chat/arguments.ts";
import { matchCommand } from "#features/chat/lookup.ts";

/** Each works with any command that has the long option. */
export const SHORT_FLAGS: Readonly<Record<string, string>> = {
  "-r": "repo",
  "-a": "agent",
  "-m": "model",
  "-c": "continue",
};

/** The options that every command takes. */
export const SWITCHES: readonly string[] = ["--json", "--help"];

/** The arguments that hold free text, as opposed to names or paths. */
const PROSE = ["text", "body", "query", "reason"];

/** Returns the free text that these words have begun, if any. */
function textSoFar(definition: Command, words: string[]): string | undefined {
  const field = definition.positional?.at(-1) ?? "";
  if (!PROSE.includes(field) || words.some((word) => word.split("=")[0] === `--${field}`)) return undefined;
  try {
    const options = words.filter((word) => !SWITCHES.includes(word));
    return parseArguments(definition, options)[field] as string | undefined;
  } catch {
    // The error is reported when the whole line is parsed.
    return undefined;
  }
}

function expandFor(definition: Command, words: string[]): string[] {
  const done: string[] = [];
  for (const [index, word] of words.entries()) {
    if (word === "--") return [...done, ...words.slice(index)];
    const [, flag, value = ""] = /^(-[a-z])(=.*)?$/is.exec(word) ?? [];
    if (!flag) {
      done.push(word);
      continue;
    }
    const field = flag === "-h" ? "help" : SHORT_FLAGS[flag];
    const isKnown = field === "help" || (field !== undefined && field in definition.input.shape);
    const text = textSoFar(definition, done);
    // A text in quotes is one word with spaces in it, so what follows it is not part of it.
    if (text === undefined || (/\s/.test(text) && done.includes(text))) {
      if (!isKnown)
        throw new AppError("invalid", `Unknown option ${flag}. If it is part of a text, put the text in quotes.`);
      done.push(`--${field}${value}`);
    } else if (isKnown && field !== "help" && index === words.length - (value || flag === "-c" ? 1 : 2)) {
      throw new AppError(
        "invalid",
        `${flag} could be the option --${field} or part of the text. Put the text in quotes, or the option before it.`,
      );
    } else done.push(word);
  }
  return done;
}

/** Replaces short options with long ones. Inside a text they stay text, as in `ask what does rm -r do here`. */
export function expandShortFlags(commands: readonly Command[], argv: string[]): string[] {
  const start = argv.findIndex((word) => !SWITCHES.includes(word));
  const match = matchCommand(commands, argv.slice(start));
  if (!match) return argv.map((word) => (word === "-h" ? "--help" : word));
  return [...argv.slice(0, argv.length - match.rest.length), ...expandFor(match.found, match.rest)];
}
