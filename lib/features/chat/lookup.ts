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
  return new AppError(
    "invalid",
    `Unknown command "${typed}"${hint || (verbs.length > 0 ? `. Try ${verbs.join(", ")}.` : ". `help` lists them.")}`,
  );
}
