import { AppError } from "#core/errors.ts";
import { findPrompt, type Plugin, skillText } from "./plugin.ts";

const MAX_EXPANDED_CHARACTERS = 1_000_000;
const PLACEHOLDER = /\$ARGUMENTS\b|\$([1-9])(?!\d|[.,]\d)/g;

/**
 * Expands a request that starts with `/command` or `/skill` into text to put before the request. Returns undefined for
 * any other request, such as one that starts with a path.
 */
export function expandCommand(plugins: readonly Plugin[], text: string, hasWorkspace = false): string | undefined {
  const [, name, rest = ""] = /^\/(\S+)\s*(.*)$/s.exec(text.trim()) ?? [];
  if (!name) return undefined;
  const commands = plugins.flatMap((plugin) => plugin.commands);
  const skills = plugins.flatMap((plugin) => plugin.skills);
  const candidates = commands.some((prompt) => prompt.name === name || prompt.id === name) ? commands : skills;
  const command = findPrompt(candidates, name);
  if (!command) {
    const matches = candidates.filter((prompt) => prompt.name === name).map(({ id }) => `/${id}`);
    if (matches.length > 1)
      throw new AppError("invalid", `More than one plugin has /${name}. Use ${matches.join(" or ")}.`);
    return undefined;
  }

  if ((command.body.match(PLACEHOLDER)?.length ?? 0) * rest.length > MAX_EXPANDED_CHARACTERS)
    throw new AppError("too_large", `/${name} would expand to more than ${MAX_EXPANDED_CHARACTERS} characters.`);
  const args = [...rest.matchAll(/["“]([^"”]*)["”]|\S+/g)].map(([word, quoted]) => quoted ?? word);
  const isSkill = candidates === skills;
  // Skills take no positional arguments, so a `$2` in one is a shell variable and stays as it is.
  const body = command.body.replace(PLACEHOLDER, (placeholder, position) =>
    !position ? rest : isSkill ? placeholder : (args[position - 1] ?? ""),
  );
  return `The request below calls the command /${name}, which means:\n\n${isSkill ? skillText({ ...command, body }, hasWorkspace) : body}`;
}
