export interface Suggestion {
  name: string;
  summary: string;
}

export interface Completion extends Suggestion {
  /** The full text of the message after this completion is accepted. */
  text: string;
}

/**
 * Returns the commands that start with the text, or the matching flags once a command is typed. A leading `/` alone
 * matches every command.
 */
export function complete(text: string, commands: readonly (Suggestion & { flags: Suggestion[] })[]): Completion[] {
  const slash = text.startsWith("/");
  const typed = text.slice(slash ? 1 : 0).toLowerCase();
  if (text.includes("\n") || (!slash && typed.length < 3)) return [];

  const command = commands.find(({ name }) => typed.startsWith(`${name} `));
  const flag = /(?<= )--?[\w.-]*$/.exec(text)?.[0];
  const found = command
    ? command.flags
        .filter(({ name }) => flag && name.startsWith(flag))
        .map((option) => ({
          ...option,
          text: text.slice(0, -(flag?.length ?? 0)) + `${option.name} `.replace(/<name>.*/, ""),
        }))
    : commands
        .filter(({ name }) => name.startsWith(typed))
        .map(({ name, summary }) => ({ name, summary, text: `/${name} ` }));
  return found.filter((option) => ![text, `/${text}`].includes(option.text.trim()));
}
