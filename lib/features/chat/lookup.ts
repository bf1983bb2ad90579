import { AppError } from "#core/errors.ts";
import { didYouMean } from "#core/suggest.ts";

export const typedName = ({ name }: { name: string }): string => name.replaceAll(".", " ");

/** Returns the command that the words start with, and the words after its name. */
export function matchCommand<Named extends { name: string }>(
  known: readonly Named[],
  words: readonly string[],
): { found: Named; rest: string[] } | undefined {
  for (const length of [2, 1]) {
    const found = known.find((candidate) => typedName(candidate) === words.slice(0, length).join(" ").toLowerCase());
    if (found) return { found, rest: words.slice(length) };
  }
  return undefined;
}

/** Whether the words name a group of commands, such as `runs`, and none of its commands. */
export function isGroup(known: readonly { name: string }[], words: readonly string[]): boolean {
  return !matchCommand(known, words) && known.some(({ name }) => name.startsWith(`${words.join(" ")}.`));
}

/** Sorts commands by their group, with `help` first, and keeps the order within each. */
export function byGroup({ name: a }: { name: string }, { name: b }: { name: string }): number {
  const groupOf = (name: string): string => name.replace(/\..*/, "").replace(/^help$/, "");
  return groupOf(a).localeCompare(groupOf(b));
}

export function unknownCommand(known: readonly { name: string }[], words: readonly string[]): AppError {
  const names = known.map(typedName);
  const [group = "", verb] = words;
  const typed = verb && !verb.startsWith("-") ? `${group} ${verb}` : group;
  const hint =
    didYouMean(typed, names) ||
    didYouMean(
      group,
      names.filter((name) => !name.includes(" ")),
    );
  const verbs = names.filter((name) => name.startsWith(`${group} `));
  if (isGroup(known, [typed]))
    return new AppError("invalid", `"${typed}" is a group of commands. Try ${verbs.join(", ")}.`);
  return new AppError(
    "invalid",
    `Unknown command "${typed}"${hint || (verbs.length > 0 ? `. Try ${verbs.join(", ")}.` : ". `help` lists them.")}`,
  );
}
