import { asFields } from "#core/fields.ts";
import type { ToolCall } from "./policy.ts";
import { analyseShell } from "./shell/analyse.ts";
import { UNKNOWN } from "./shell/expansion.ts";
import { Findings } from "./shell/findings.ts";

/** No argument makes one of these write a file or start a program. */
const ALWAYS_READING = new Set(
  "[ basename cat cd cut diff dirname du echo false grep head ls nl printf pwd stat tail test tr true wc which".split(
    " ",
  ),
);

/** These only read, if their whole command line matches. */
const SOMETIMES_READING = [
  /^git (status|log|diff|show|blame|ls-files|rev-parse)\b(?!.* --(out|ext))/s,
  /^rg (?!.*--(pre|hostname-bin))/s,
  /^find (?!.*-(delete|exec|ok|fls|fprint))/s,
  /^sed -n [\d,$]+p( [^-\s]\S*)*$/,
];

function commandOnlyReads(text: string): boolean {
  if (ALWAYS_READING.has(text.split(" ", 1)[0] ?? "")) return true;
  return !text.includes(UNKNOWN) && SOMETIMES_READING.some((pattern) => pattern.test(text));
}

/**
 * Whether a call is a shell command that plainly changes no file, and so needs no checkpoint. This decides no
 * permission: what a wrong answer misses is saved with the next call.
 */
export function isReadOnlyCommand({ tool, input }: ToolCall): boolean {
  const { command } = asFields(input);
  if (tool !== "bash" || typeof command !== "string") return false;
  const shell = analyseShell(command, "/");
  return (
    shell instanceof Findings &&
    shell.writes.every(({ path }) => path === "/dev/null") &&
    shell.commands.every(({ text }) => commandOnlyReads(text))
  );
}
