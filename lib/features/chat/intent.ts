import { type Command, type Context, publicCommands } from "#core/command.ts";
import { AppError, isAppError } from "#core/errors.ts";
import { matchPrompts, type Plugin, type Prompt } from "#features/plugins/plugin.ts";
import { allPlugins, isOfferedTo } from "#features/plugins/registry.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { presetOf } from "#platform/db/run-row.ts";
import { isFlag, parseArguments } from "./arguments.ts";
import { matchCommand, typedName, unknownCommand } from "./lookup.ts";
import { splitWords } from "./split-words.ts";

/** Text after this prefix is always a request, even if it looks like a command. */
const AS_REQUEST = /^\s*(?:ask:|\/ask(?=\s|$))\s*/i;
/** Matches `/name`, but not a path, which has a second slash or a dot. */
const SLASH_WORD = /^\/([a-z][\w:-]*)(?=\s|$)/i;
/** Fields that accept any text, so validation cannot tell a command from an ordinary sentence. */
const FREE_TEXT = ["text", "body"];

const OFFER = 'To send it as a request, start it with "ask:".';

/** Returns the request in a message that starts with `ask:` or `/ask`. */
export function explicitRequest(text: string): string | undefined {
  return AS_REQUEST.test(text) ? text.replace(AS_REQUEST, "") : undefined;
}

/**
 * Finds the command that a message names. The message must start with `/name` or a known group and verb, or be a
 * one-word command followed only by options.
 */
export function detectCommand(context: Pick<Context, "features">, text: string): Command | undefined {
  const start = text.trim().replace(/^\//, "").split(/\s+/, 3);
  const { found, rest = [] } = matchCommand(publicCommands(context), start) ?? {};
  if (!found || found.name === "ask") return undefined;
  if (SLASH_WORD.test(text.trim()) || found.name.includes(".")) return found;
  return rest.length === 0 || /^(--|[—–])\w/.test(rest[0] ?? "") ? found : undefined;
}

const promptsOf = ({ commands, skills }: Plugin): Prompt[] => [...commands, ...skills];
const defines = (plugin: Plugin, word: string): boolean => matchPrompts(promptsOf(plugin), word).length > 0;

/** Rejects a request that starts with a `/name` that no plugin defines, because it is probably a mistyped command. */
export async function refuseUnknownCommand(context: Context, text: string): Promise<void> {
  const name = SLASH_WORD.exec(text)?.[1];
  if (!name) return;
  const plugins = await allPlugins(context);
  if (plugins.some((plugin) => defines(plugin, name))) return;
  const known = [...publicCommands(context), ...plugins.flatMap(promptsOf)];
  const { message } = unknownCommand(known, text.slice(1).split(/\s+/, 2));
  throw new AppError("ambiguous", `${message}\n${OFFER}`);
}

/**
 * Rejects a plugin's `/name` that the run's agent is not offered. Call this in the request's transaction, where the
 * agent is known and the run can still be undone.
 */
export async function refuseUnofferedCommand(context: Context, tx: DbClient, id: string, text: string): Promise<void> {
  const name = SLASH_WORD.exec(text)?.[1];
  if (!name) return;
  const owners = (await allPlugins(context)).filter((plugin) => defines(plugin, name));
  const run = await tx.run.findUniqueOrThrow({ where: { id } });
  // A workflow passes its request on to a coding run.
  const names = run.kind === "workflow" ? ["coding"] : [run.agent, presetOf(run).base];
  if (owners.some((plugin) => isOfferedTo(plugin, names))) return;
  const agents = [...new Set(owners.flatMap((plugin) => plugin.for ?? []))].join(", ");
  throw new AppError(
    "ambiguous",
    `The ${run.agent} agent does not have /${name}, which is only for: ${agents}.\n${OFFER}`,
  );
}

/**
 * Parses a command's input from a message. Throws if the message could be a sentence that merely starts with the
 * command's name. A slash, an option, or a quoted first argument shows that a command is meant.
 */
export function parseChatCommand(definition: Command, text: string): Record<string, unknown> {
  const name = typedName(definition);
  const words = splitWords(text).slice(name.split(" ").length);
  const isSlashed = text.trim().startsWith("/");
  if (words.length === 0 || words[0]?.quoted || words.some(isFlag)) return parseArguments(definition, words);

  let input: Record<string, unknown>;
  try {
    input = parseArguments(definition, words);
  } catch (error) {
    if (!isAppError(error)) throw error;
    throw new AppError(
      "ambiguous",
      `This starts like the command "${name}", but is not one. ${error.message}\n${OFFER}`,
    );
  }
  const [first = ""] = definition.positional ?? [];
  const takesSentence = FREE_TEXT.includes(first) || /\s/.test(String(input[first] ?? ""));
  // Ids, URLs and grants contain more than letters, so plain words suggest a sentence.
  const isAllWords = words.length > 2 && words.slice(0, 2).every(({ value }) => /^[\p{L}'’]+[,.]?$/u.test(value));
  const fits = (): boolean => first === "scope" || Object.values(input).every((value) => !/\s/.test(String(value)));
  if (isSlashed || !(takesSentence || (isAllWords && !(fits() && definition.input.safeParse(input).success))))
    return input;
  throw new AppError(
    "ambiguous",
    `This could be the command "${name}" or a request, so nothing was done. To run the command, put its text in quotes, or start with "/${name}".\n${OFFER}`,
  );
}
