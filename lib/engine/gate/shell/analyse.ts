import { LRUCache } from "lru-cache";
import { parse } from "unbash";
import { UNKNOWN } from "./expansion.ts";
import {
  commandLimitError,
  Findings,
  MAX_COMMAND_BYTES,
  nestingLimitError,
  UnreadableCommandError,
} from "./findings.ts";
import type { ShellContext } from "./invoke.ts";
import { walk } from "./walk.ts";

/** This is far above the nesting limit, so that unbalanced brackets in quoted text do not reach it. */
const MAX_OPEN_SUBSTITUTIONS = 256;
/** The parser's time grows quadratically with the number of heredocs on one line. */
const MAX_HEREDOCS_IN_LINE = 1000;

function script(source: string, place: ShellContext): string {
  // Reject very deep substitutions first, because the parser re-reads each one once per enclosing level.
  let open = 0;
  for (const [mark] of source.matchAll(/[$<>]\(|\$\{|[)}]/g)) {
    open = Math.max(0, open + (mark.length === 2 ? 1 : -1));
    if (open > MAX_OPEN_SUBSTITUTIONS) throw nestingLimitError();
  }
  const isCrowded = (line: string): boolean => line.split("<<").length > MAX_HEREDOCS_IN_LINE + 1;
  if (source.includes("<<") && source.split(/(?<!\\)\n/).some(isCrowded))
    throw commandLimitError(`has more than ${MAX_HEREDOCS_IN_LINE} of << in one line`);
  return walk(parse(source), { ...place, source });
}

function analyse(source: string, cwd: string): Findings | UnreadableCommandError {
  if (Buffer.byteLength(source) > MAX_COMMAND_BYTES)
    return commandLimitError(`is longer than ${MAX_COMMAND_BYTES} bytes`);
  if (source.includes("\0"))
    return new UnreadableCommandError("shell:syntax", "The command holds a NUL character. Write it as an escape.");

  const findings = new Findings();
  const shell = { cwd, previous: UNKNOWN, variables: new Map(), functions: new Map() };
  try {
    script(source, { findings, shell, source, stdin: UNKNOWN, depth: 0, loops: 0, incidental: false, script, walk });
    return findings;
  } catch (error) {
    if (error instanceof UnreadableCommandError) return error;
    // Deeply nested arithmetic and parameter expansions can overflow the stack.
    if (error instanceof RangeError) return nestingLimitError();
    throw error;
  }
}

/** The gate, the tool, the guides and the checkpoints each ask about the same command. */
const recent = new LRUCache<string, Findings | UnreadableCommandError>({
  max: 100,
  maxSize: 200_000,
  sizeCalculation: (_findings, key) => key.length,
});

/**
 * Returns everything that a shell command visibly does when it starts in `cwd`, or the reason that it cannot be
 * analysed. Callers share the result, so they must not change it.
 */
export function analyseShell(source: string, cwd: string): Findings | UnreadableCommandError {
  const key = JSON.stringify([source, cwd]);
  const findings = recent.get(key) ?? analyse(source, cwd);
  recent.set(key, findings);
  return findings;
}
