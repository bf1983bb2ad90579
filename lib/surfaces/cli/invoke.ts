import { type Command, type Context, execute, formatResult, publicCommands } from "#core/command.ts";
import { exitCodeOf } from "#core/errors.ts";
import type { Feature } from "#core/feature.ts";
import { toAppError } from "#core/http.ts";
import { lines, toPlain } from "#core/text.ts";
import { parseArguments } from "#features/chat/arguments.ts";
import { helpFor, overview } from "#features/chat/help.ts";
import { matchCommand, unknownCommand } from "#features/chat/lookup.ts";
import { PROGRAMS, TERMINAL_ONLY } from "./programs.ts";
import type { Frame, Invocation } from "./protocol.ts";

/** Provides the context for one command. If no server is running, the implementation boots one. */
export type WithContext = (definition: Command, use: (context: Context) => Promise<void>) => Promise<void>;

/** The arguments that hold free text, as opposed to names or paths. */
const PROSE = ["text", "body", "query", "reason"];
const SWITCHES = ["--json", "--help"];

/**
 * Also escapes DEL and the C1 control characters, which `JSON.stringify` leaves as they are and the CLI would strip.
 */
function asJson(value: unknown): Frame {
  const escaped = (mark: string): string => `\\u00${mark.charCodeAt(0).toString(16)}`;
  return { out: JSON.stringify(value, null, 2).replace(/[\x7f-\x9f]/g, escaped) };
}

/**
 * Whether these words have started a free-text argument. A later `-h` is then text, as in `ask what does df -h show`.
 */
function hasTextBegun(commands: readonly Command[], words: string[]): boolean {
  if (words.includes("--")) return true;
  const match = matchCommand(
    commands,
    words.filter((word) => !SWITCHES.includes(word)),
  );
  const field = match?.found.positional?.at(-1) ?? "";
  if (!match || !PROSE.includes(field) || words.some((word) => word.split("=")[0] === `--${field}`)) return false;
  try {
    return field in parseArguments(match.found, match.rest);
  } catch {
    // The options are invalid, so showing the help is the most useful response.
    return false;
  }
}

/** Runs one CLI invocation, either in the server for a client, or in the CLI's own process if no server is running. */
export async function invoke(
  features: readonly Feature[],
  { argv: rawArgv, cwd, stdin }: Invocation,
  withContext: WithContext,
  emit: (frame: Frame) => void,
): Promise<void> {
  const commands = publicCommands({ features });
  const short = rawArgv.indexOf("-h");
  const argv = short >= 0 && !hasTextBegun(commands, rawArgv.slice(0, short)) ? rawArgv.with(short, "--help") : rawArgv;
  const end = argv.includes("--") ? argv.indexOf("--") : argv.length;
  const has = (flag: string): boolean => argv.slice(0, end).includes(flag);
  const words = argv.filter((word, index) => index >= end || !SWITCHES.includes(word));
  try {
    if (matchCommand(PROGRAMS, words)) return emit({ wants: "local" });
    if (words.length === 0 || words[0] === "help" || has("--help")) {
      const about = words.slice(words[0] === "help" ? 1 : 0);
      const all = lines([
        "Usage: switchboard <command> [options] [--json]",
        "",
        overview([...TERMINAL_ONLY, ...commands]),
      ]);
      emit({ out: toPlain(about.length === 0 || matchCommand(TERMINAL_ONLY, about) ? all : helpFor(commands, about)) });
      return emit({ exit: 0 });
    }

    const match = matchCommand(commands, words);
    if (!match) throw unknownCommand([...TERMINAL_ONLY, ...commands], words);
    const definition = match.found;
    // At a terminal, waiting is the default.
    const input: Record<string, unknown> = {
      ...("wait" in definition.input.shape && { wait: true }),
      ...parseArguments(definition, match.rest),
    };
    const isImplied = !((definition.insteadOfStdin ?? "") in input);
    if (definition.stdin && (input[definition.stdin] ?? (isImplied && "-")) === "-") {
      if (stdin === undefined) return emit({ wants: "stdin" });
      input[definition.stdin] = stdin || undefined;
    }

    await withContext(definition, async (context) => {
      const result = await execute({ ...context, cwd, progress: (err) => emit({ err }) }, definition, input);
      const failed = definition.failed?.(result) ?? false;
      const text = toPlain(formatResult(definition, result));
      if (has("--json")) emit(asJson(result));
      else emit(failed && definition.startsRuns ? { err: text } : { out: text, verbatim: definition.verbatim });
      if (has("--json") && failed) emit({ err: text });
      const footer = has("--json") ? undefined : definition.footer?.(result);
      if (footer) emit({ err: toPlain(footer) });
      emit({ exit: failed ? 1 : 0 });
    });
  } catch (error) {
    const appError = toAppError(error);
    if (has("--json")) emit(asJson({ error: { code: appError.code, message: appError.message } }));
    emit({ err: appError.message });
    emit({ exit: exitCodeOf(appError) });
  }
}
