export interface Suggestion {
  name: string;
  summary: string;
}

export interface Completion extends Suggestion {
  /** The whole message once it is taken. */
  text: string;
}

const MAX_SHOWN = 8;

/** The commands that the text could be the start of, or the flags of the one that it is. A leading `/` lists them all. */
export function complete(text: string, commands: readonly (Suggestion & { flags: Suggestion[] })[]): Completion[] {
  const slash = text.startsWith("/");
  const typed = text.slice(slash ? 1 : 0).toLowerCase();
  if (text.includes("\n") || (!slash && typed.length < 3)) return [];

  const command = commands.find(({ name }) => typed.startsWith(`${name} `));
  const flag = /(?<= )--?[\w.-]*$/.exec(text)?.[0];
  const found = command
    ? command.flags
        .filter(({ name }) => flag && name.startsWith(flag))
        .map((one) => ({
          ...one,
          text: text.slice(0, -(flag?.length ?? 0)) + `${one.name} `.replace(/<name>.*/, ""),
        }))
    : commands
        .filter(({ name }) => name.startsWith(typed))
        .map(({ name, summary }) => ({ name, summary, text: `/${name} ` }));
  return found.filter((one) => ![text, `/${text}`].includes(one.text.trim())).slice(0, MAX_SHOWN);
}
