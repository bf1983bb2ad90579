/** A tool that a repo needs, with its version as somebody wrote it. */
export interface WantedTool {
  name: string;
  version: string;
  /** The file that asks for it. */
  source: string;
  /** Among the versions that fit, take the one nearest to this. By default the newest is taken. */
  prefer?: string;
}

export interface SetupStep {
  command: string;
  /** The folder in which it runs, relative to the checkout. */
  folder?: string;
  /** What messages call it, if not its command. */
  label?: string;
  /** A less exact command, which runs if the first one fails. */
  fallback?: string;
}

/** What one language's manifests say about a repo. */
export interface Guess {
  tools: WantedTool[];
  steps: SetupStep[];
}

export const ANY_VERSION = "*";

export function combine(guesses: readonly Guess[]): Guess {
  return { tools: guesses.flatMap(({ tools }) => tools), steps: guesses.flatMap(({ steps }) => steps) };
}
