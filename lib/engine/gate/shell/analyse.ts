import { parse } from "unbash";
import { Findings, MAX_COMMAND_BYTES, pastLimit, tooDeep, Unreadable } from "./findings.ts";
import type { Place } from "./invoke.ts";
import { walk } from "./walk.ts";
import { UNKNOWN } from "./words.ts";

/** Far past the nesting limit, and more than any text that is not shell leaves open. */
const MAX_OPEN_SUBSTITUTIONS = 256;
/** The parser searches a line's heredocs once for each of them. */
const MAX_HEREDOCS_IN_LINE = 1000;

function script(source: string, place: Place): string {
  // The parser reads a substitution once for each that encloses it, so it is spared the very deep ones.
  let open = 0;
  for (const [mark] of source.matchAll(/[$<>]\(|\$\{|[)}]/g)) {
    open = Math.max(0, open + (mark.length === 2 ? 1 : -1));
    if (open > MAX_OPEN_SUBSTITUTIONS) throw tooDeep();
  }
  const isCrowded = (line: string): boolean => line.split("<<").length > MAX_HEREDOCS_IN_LINE + 1;
  if (source.includes("<<") && source.split(/(?<!\\)\n/).some(isCrowded))
    throw pastLimit(`has more than ${MAX_HEREDOCS_IN_LINE} of << in one line`);
  return walk(parse(source), { ...place, source });
}

/** All that a line of shell can be seen to do, when it starts in `cwd`. */
export function analyse(source: string, cwd: string): Findings | Unreadable {
  if (Buffer.byteLength(source) > MAX_COMMAND_BYTES) return pastLimit(`is longer than ${MAX_COMMAND_BYTES} bytes`);
  if (source.includes("\0"))
    return new Unreadable("shell:syntax", "The command holds a NUL character. Write it as an escape.");

  const findings = new Findings();
  const shell = { cwd, previous: UNKNOWN, variables: new Map(), functions: new Map() };
  try {
    script(source, { findings, shell, source, stdin: UNKNOWN, depth: 0, loops: 0, incidental: false, script, walk });
    return findings;
  } catch (error) {
    if (error instanceof Unreadable) return error;
    // Arithmetic and parameter expansions can nest until the stack is full.
    if (error instanceof RangeError) return tooDeep();
    throw error;
  }
}
