// A variable is tracked while its value is certain. Anything that might change it makes it unknown.

import { UNKNOWN } from "./expansion.ts";
import type { ShellState } from "./invoke.ts";

const MAX_VARIABLES = 64;

/** Sets a variable. Subshells share the map, so it is copied and never changed in place. */
export function assignVariable(shell: ShellState, name: string, value: string): void {
  const variables = new Map(shell.variables);
  variables.delete(name);
  if (value !== UNKNOWN && variables.size < MAX_VARIABLES) variables.set(name, value);
  shell.variables = variables;
}

/** Forgets the variables that were changed by a branch that may not have run. */
export function forgetChangedVariables(shell: ShellState, { variables }: Pick<ShellState, "variables">): void {
  if (variables !== shell.variables)
    shell.variables = new Map([...shell.variables].filter(([name, value]) => variables.get(name) === value));
}

/** Applies the effects of builtins that change variables or positional parameters. */
export function changeVariables(shell: ShellState, [name = "", ...rest]: string[], stdin: string): void {
  if (name === "shift" || (name === "set" && rest.some((word) => !/^([-+]\w+|pipefail)$/.test(word))))
    shell.positional = undefined;
  if (name === "source" || name === "." || (name === "eval" && rest.some((word) => word.includes(UNKNOWN))))
    shell.variables = new Map();
  if (!/^(read|readarray|mapfile|getopts|unset|local)$/.test(name) && !(name === "printf" && rest[0] === "-v")) return;

  const names = rest.filter((word) => /^\w+$/.test(word));
  for (const variable of names) if (shell.variables.has(variable)) assignVariable(shell, variable, UNKNOWN);
  // A line read from a file listing stands for any of the listed files.
  const [only, more] = names;
  if (name === "read" && only && !more && stdin.endsWith(`/${UNKNOWN}\n`))
    assignVariable(shell, only, stdin.slice(0, stdin.indexOf("\n")));
}
