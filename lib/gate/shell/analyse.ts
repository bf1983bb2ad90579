import { parse } from "unbash";
import { Findings, MAX_COMMAND_BYTES, pastLimit, tooDeep, Unreadable } from "./findings.ts";
import type { Place } from "./invoke.ts";
import { walk } from "./walk.ts";
import { UNKNOWN } from "./words.ts";

const script = (source: string, place: Place): string => walk(parse(source), { ...place, source });

/** All that a line of shell can be seen to do, when it starts in `cwd`. */
export function analyse(source: string, cwd: string): Findings | Unreadable {
  if (Buffer.byteLength(source) > MAX_COMMAND_BYTES) return pastLimit(`is longer than ${MAX_COMMAND_BYTES} bytes`);
  if (source.includes("\0"))
    return new Unreadable("shell:syntax", "The command holds a NUL character. Write it as an escape.");

  const findings = new Findings();
  const shell = { cwd, previous: UNKNOWN, variables: new Map(), functions: new Map() };
  try {
    script(source, { findings, shell, source, stdin: UNKNOWN, depth: 0, incidental: false, script });
    return findings;
  } catch (error) {
    if (error instanceof Unreadable) return error;
    // Arithmetic and parameter expansions can nest until the stack is full.
    if (error instanceof RangeError) return tooDeep();
    throw error;
  }
}
