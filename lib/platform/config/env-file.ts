import { parseEnv } from "node:util";
import { configFileError, type LineError } from "./errors.ts";

/** Matches a `NAME=value` entry, whose quoted value may span lines, or else any single line. */
const ENTRY =
  /^[^\S\n]*(?:export[^\S\n]+)?([A-Za-z_][\w.-]*)[^\S\n]*=[^\S\n]*((["'`])(?:(?!\3).)*\3)?([^\n]*)|^[^\n]+/gms;

function findMistake(quoted: string | undefined, rest: string): string | undefined {
  if (quoted) return /^\s*(#|$)/.test(rest) ? undefined : "text follows its closing quote, or that quote is missing";
  if (/^["'`]/.test(rest)) return "its quote is not closed";
  if (/^[“‘”]/.test(rest)) return "its quotes are curly; use straight ones";
  if (/^-----BEGIN[^\\]*$/.test(rest)) return "a value of several lines needs quotes around it";
  return /^[^#]*[^\s#]#/.test(rest) ? "a # would cut its value short; put the value in quotes" : undefined;
}

/** Returns an env file's text without the entries that set one variable. */
export function withoutVariable(text: string, variable: string): string {
  return text.replace(ENTRY, (entry, name) => (name === variable ? "" : entry));
}

/**
 * Parses an env file one entry at a time. Given a whole file, Node's parser skips invalid lines and reads the line
 * after `A= ` as A's value, which could send the wrong key. Errors never quote a line, since it may hold a secret.
 */
export function parseEnvFile(text: string, path: string): Record<string, string | undefined> {
  const variables = new Map<string, string | undefined>();
  const errors: LineError[] = [];
  let line = 1;
  let counted = 0;
  for (const { 0: whole, 1: name, 2: quoted, 4: rest = "", index } of text.matchAll(ENTRY)) {
    line += text.slice(counted, index).split("\n").length - 1;
    counted = index;
    const mistake = findMistake(quoted, rest);
    if (name && mistake) errors.push({ line, message: `${name}: ${mistake}` });
    else if (name) variables.set(name, parseEnv(`VALUE=${quoted ?? rest.replace(/#.*/, "").trim()}\n`).VALUE);
    else if (!/^\s*(#|$)/.test(whole)) errors.push({ line, message: "expected NAME=value, or a # comment" });
  }
  if (errors.length > 0) throw configFileError(path, errors);
  return Object.fromEntries(variables);
}
