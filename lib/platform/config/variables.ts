/** Returns the value of `${NAME}` or `${NAME:-default}`. */
export type Lookup = (variable: string, fallback: string | undefined) => string;

const REFERENCE = /\$\{(\w+)(?::-([^}]{0,2000}))?\}/g;

export const expandVariables = (text: string, lookup: Lookup): string =>
  text.replace(REFERENCE, (_whole, variable, fallback) => lookup(variable, fallback));

/** Returns the names of the variables that a provider's headers refer to. */
export function headerVariables(headers: Readonly<Record<string, string>> = {}): string[] {
  return Object.values(headers).flatMap((value) => [...value.matchAll(REFERENCE)].map(([, name = ""]) => name));
}
