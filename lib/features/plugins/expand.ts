import { AppError } from "#core/errors.ts";
import { matchPrompts, type Plugin, skillText } from "./plugin.ts";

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
  const matched = matchPrompts([...commands, ...skills], name);
  // A command wins over a skill of the same name.
  const isSkill = !matched.some((prompt) => commands.includes(prompt));
  const candidates = matched.filter((prompt) => isSkill || commands.includes(prompt));
  const [command] = candidates;
  if (!command) return undefined;
  if (candidates.length > 1) {
    const ids = candidates.map(({ id }) => `/${id}`);
    throw new AppError("invalid", `More than one plugin has /${name}. Use ${ids.join(" or ")}.`);
  }

  if ((command.body.match(PLACEHOLDER)?.length ?? 0) * rest.length > MAX_EXPANDED_CHARACTERS)
    throw new AppError("too_large", `/${name} would expand to more than ${MAX_EXPANDED_CHARACTERS} characters.`);
  const args = [...rest.matchAll(/["“]([^"”]*)["”]|\S+/g)].map(([word, quoted]) => quoted ?? word);
  // Skills take no positional arguments, so a `$2` in one is a shell variable and stays as it is.
  const body = command.body.replace(PLACEHOLDER, (placeholder, position) =>
    !position ? rest : isSkill ? placeholder : (args[position - 1] ?? ""),
  );
  return `The request below calls the command /${name}, which means:\n\n${isSkill ? skillText({ ...command, body }, hasWorkspace) : body}`;
}
