import { parseEnv } from "node:util";
import { faultsIn, type LineFault } from "./faults.ts";

/** A name and its value, which may run over several lines in quotes. Failing that, any one line. */
const ENTRY =
  /^[^\S\n]*(?:export[^\S\n]+)?([A-Za-z_][\w.-]*)[^\S\n]*=[^\S\n]*((["'`])(?:(?!\3).)*\3)?([^\n]*)|^[^\n]+/gms;

function slipIn(quoted: string | undefined, rest: string): string | undefined {
  if (quoted) return /^\s*(#|$)/.test(rest) ? undefined : "text follows its closing quote, or that quote is missing";
  if (/^["'`]/.test(rest)) return "its quote is not closed";
  if (/^[“‘”]/.test(rest)) return "its quotes are curly; use straight ones";
  if (/^-----BEGIN[^\\]*$/.test(rest)) return "a value of several lines needs quotes around it";
  return /^[^#]*[^\s#]#/.test(rest) ? "a # would cut its value short; put the value in quotes" : undefined;
}

/**
 * Node's reader skips what it cannot read, and takes the line after `A= ` as A's value, which would send one key in
 * place of another. So it is given one entry at a time. A fault never quotes a line, which may hold a key.
 */
export function parseEnvFile(text: string, path: string): Record<string, string | undefined> {
  const variables = new Map<string, string | undefined>();
  const faults: LineFault[] = [];
  let line = 1;
  let counted = 0;
  for (const { 0: whole, 1: name, 2: quoted, 4: rest = "", index } of text.matchAll(ENTRY)) {
    line += text.slice(counted, index).split("\n").length - 1;
    counted = index;
    const slip = slipIn(quoted, rest);
    if (name && slip) faults.push({ line, message: `${name}: ${slip}` });
    else if (name) variables.set(name, parseEnv(`VALUE=${quoted ?? rest.replace(/#.*/, "").trim()}\n`).VALUE);
    else if (!/^\s*(#|$)/.test(whole)) faults.push({ line, message: "expected NAME=value, or a # comment" });
  }
  if (faults.length > 0) throw faultsIn(path, faults);
  return Object.fromEntries(variables);
}
