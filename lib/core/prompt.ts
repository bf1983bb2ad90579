/** A question for the person at a terminal. Each answer is a CLI command, which the client runs as that person. */
export interface Prompt {
  id: string;
  text: string;
  choices: { keys: string[]; label: string; argv: string[] }[];
  /** Any other line is added to this command as its last argument. */
  typed: { hint: string; argv: string[] };
}

/** Returns the command that a typed line stands for. An option's own text wins over another option's number. */
export function commandFor({ choices, typed }: Prompt, line: string): string[] | undefined {
  const text = line.trim();
  const lower = text.toLowerCase();
  const chosen =
    choices.find(({ label }) => label.toLowerCase() === lower) ?? choices.find(({ keys }) => keys.includes(lower));
  return chosen?.argv ?? (text ? [...typed.argv, "--", text] : undefined);
}
