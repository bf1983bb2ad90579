// A variable is followed while its value is certain. Whatever may change it unseen makes it unknown.
import type { Shell } from "./invoke.ts";
import { UNKNOWN } from "./words.ts";

const MAX_VARIABLES = 64;

/** Subshells share the map, so it is replaced and never changed. */
export function assign(shell: Shell, name: string, value: string): void {
  const variables = new Map(shell.variables);
  variables.delete(name);
  if (value !== UNKNOWN && variables.size < MAX_VARIABLES) variables.set(name, value);
  shell.variables = variables;
}

/** After a branch that may not have run, only what it left alone is still known. */
export function keepUnchanged(shell: Shell, { variables }: Pick<Shell, "variables">): void {
  if (variables !== shell.variables)
    shell.variables = new Map([...shell.variables].filter(([name, value]) => variables.get(name) === value));
}

/** Builtins that change what later words mean. */
export function changeVariables(shell: Shell, [name = "", ...rest]: string[], stdin: string): void {
  if (name === "shift" || (name === "set" && rest.some((word) => !/^([-+]\w+|pipefail)$/.test(word))))
    shell.positional = undefined;
  if (name === "source" || name === "." || (name === "eval" && rest.some((word) => word.includes(UNKNOWN))))
    shell.variables = new Map();
  if (!/^(read|readarray|mapfile|getopts|unset|local)$/.test(name) && !(name === "printf" && rest[0] === "-v")) return;

  const names = rest.filter((word) => /^\w+$/.test(word));
  for (const one of names) if (shell.variables.has(one)) assign(shell, one, UNKNOWN);
  // A line of a listing stands for any of its files.
  const [only, more] = names;
  if (name === "read" && only && !more && stdin.endsWith(`/${UNKNOWN}\n`))
    assign(shell, only, stdin.slice(0, stdin.indexOf("\n")));
}
