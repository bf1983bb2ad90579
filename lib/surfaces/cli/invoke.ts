import { type Command, type Context, execute, publicCommands } from "#core/command.ts";
import { exitCodeOf } from "#core/errors.ts";
import type { Feature } from "#core/feature.ts";
import { toAppError } from "#core/http.ts";
import { PROGRAM } from "#core/program.ts";
import { spansOf } from "#core/text.ts";
import { parseArguments } from "#features/chat/arguments.ts";
import { isGroup, matchCommand, unknownCommand } from "#features/chat/lookup.ts";
import { referenceOf } from "#features/chat/reference.ts";
import { completionScript } from "./completion.ts";
import { detectRepo } from "./detect-repo.ts";
import { cliHelp } from "./help.ts";
import { jsonOutput, plainOutput, terminalOutput } from "./output.ts";
import { PROGRAMS, TERMINAL_ONLY } from "./programs.ts";
import type { Frame, Invocation } from "./protocol.ts";
import { expandShortFlags, SWITCHES } from "./short-flags.ts";
import { withProgram } from "./suggestions.ts";

/** Provides the context for one command. If no server is running, the implementation boots one. */
export type WithContext = (definition: Command, use: (context: Context) => Promise<void>) => Promise<void>;

/** Words after `--` are never options. */
const optionsEnd = (argv: string[]): number => (argv.includes("--") ? argv.indexOf("--") : argv.length);
const has = (argv: string[], flag: string): boolean => argv.slice(0, optionsEnd(argv)).includes(flag);

/** Runs one CLI invocation, either in the server for a client, or in the CLI's own process if no server is running. */
export async function invoke(
  features: readonly Feature[],
  { argv: typed, cwd, stdin, attachments, interactive, columns, checkout, program = PROGRAM }: Invocation,
  withContext: WithContext,
  emit: (frame: Frame) => void,
): Promise<void> {
  const commands = publicCommands({ features });
  const output = has(typed, "--json") ? jsonOutput(emit) : columns ? terminalOutput(emit, columns) : plainOutput(emit);
  const runnable = (message: string): string => withProgram(message, program, commands);
  // Other kinds of line quote the agent's own commands, which must be shown as they are.
  const progress: Context["progress"] = (line, kind, run) =>
    output.progress(kind === "warning" ? runnable(line) : line, kind, run);
  let matched: Command | undefined;
  try {
    const argv = expandShortFlags(commands, typed);
    const end = optionsEnd(argv);
    const words = argv.filter((word, index) => index >= end || !SWITCHES.includes(word));
    if (matchCommand(PROGRAMS, words)) return emit({ wants: "local" });
    // A script that leaves out the second word must still fail, so only a terminal gets the group's help.
    const asksForGroup = columns && words.length === 1 && !has(argv, "--json") && isGroup(commands, words);
    if (words.length === 0 || words[0] === "help" || has(argv, "--help") || asksForGroup) {
      output.help(cliHelp(commands, words.slice(words[0] === "help" ? 1 : 0), { program, columns }));
      return emit({ exit: 0 });
    }
    if (words[0] === "completion") {
      emit({ out: completionScript(commands, words[1]) });
      return emit({ exit: 0 });
    }

    const match = matchCommand(commands, words);
    if (!match) throw unknownCommand([...TERMINAL_ONLY, ...commands], words);
    const definition = match.found;
    matched = definition;
    // At a terminal, waiting is the default.
    const input: Record<string, unknown> = {
      ...("wait" in definition.input.shape && { wait: true }),
      ...parseArguments(definition, match.rest),
    };
    if (Array.isArray(input.attachments)) {
      if (!attachments) return emit({ wants: "attachments", paths: input.attachments });
      input.attachments = attachments;
    }
    const isImplied = !((definition.insteadOfStdin ?? "") in input);
    if (definition.stdin && (input[definition.stdin] ?? (isImplied && "-")) === "-") {
      if (stdin === undefined) return emit({ wants: "stdin" });
      input[definition.stdin] = stdin || undefined;
    }

    await withContext(definition, async (context) => {
      const repo = checkout?.length && (await detectRepo(context, input, checkout));
      if (repo) output.progress(`Using the repo ${repo}, because you are in a checkout of it.`);
      const prompt: Context["prompt"] = interactive ? (prompts) => emit({ prompts }) : undefined;
      const result = await execute({ ...context, cwd, prompt, progress }, definition, {
        ...input,
        ...(repo && { repo }),
      });
      const failed = definition.failed?.(result) ?? false;
      await output.result(definition, result, failed);
      const footer = definition.footer?.(result, program);
      if (footer) output.footer(spansOf(footer).map((span) => (typeof span === "string" ? runnable(span) : span)));
      emit({ exit: failed ? 1 : 0 });
    });
  } catch (error) {
    const appError = toAppError(error);
    const isIncomplete = Object.values(appError.fields).includes("required");
    const usage = matched && isIncomplete ? `${program} ${referenceOf(matched).usage} [options]` : undefined;
    output.error({ code: appError.code, message: runnable(appError.message) }, usage);
    emit({ exit: exitCodeOf(appError) });
  }
}
