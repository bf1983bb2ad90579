// Writes the lines of a shell's script.
import { shellQuote } from "#core/shell-quote.ts";

type Variables = Record<string, string | undefined>;

/** Returns the line that exports these variables. It leaves out those whose names a shell cannot have. */
export function exportVariables(variables: Variables): string {
  const words = Object.entries(variables)
    .filter(([name, value]) => value !== undefined && /^[A-Za-z_]\w*$/.test(name))
    .map(([name, value]) => shellQuote(`${name}=${value}`));
  // Without `command`, a name that the shell keeps for itself, such as UID, would end the script.
  return words.length > 0 ? `command export ${words.join(" ")} 2>/dev/null` : "";
}

/** Returns the script that replaces the shell with a program, which gets only these variables. */
export function execScript(command: readonly string[], variables: Variables): string {
  return `${exportVariables(variables)}\nexec ${command.map(shellQuote).join(" ")}`;
}
