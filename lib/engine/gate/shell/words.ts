import { posix } from "node:path";
import type { ParsedScript, WordPart } from "unbash";
import { absolutePath } from "#engine/tools/paths.ts";

/** Stands in a word for the part that only the running shell will know. */
export const UNKNOWN = "\uFFFC";

const MAX_BRACE_WORDS = 64;
/** The kernel opens no longer path. */
const MAX_PATH_CHARACTERS = 4096;
/** Marks where the shell splits a word. No argument can hold it. */
const SPLIT = "\0";

/** What the expansions in a word can be learnt from. */
export interface Expander {
  spendWords(count: number): void;
  variable(name: string): string;
  /** Looks into the script, and answers what it prints. */
  output(script: ParsedScript | undefined): string;
  /** Looks into a part whose value cannot be known, for the commands in it. */
  search(part: WordPart): void;
}

function alternatives(part: WordPart, expander: Expander, inQuotes: boolean): string[] {
  const expanded = (text: string): string[] => [inQuotes ? text : text.replace(/\s+/g, SPLIT)];
  switch (part.type) {
    case "Literal":
    case "SingleQuoted":
    case "AnsiCQuoted":
      return [part.value];
    case "DoubleQuoted":
    case "LocaleString":
      return [textOf(part.parts, expander)];
    case "SimpleExpansion":
      return expanded(expander.variable(part.text.slice(1)));
    case "CommandExpansion":
      return expanded(expander.output(part.script).trimEnd());
    case "ParameterExpansion":
      if (part.text === `\${${part.parameter}}`) return expanded(expander.variable(part.parameter));
      break;
    case "BraceExpansion":
      if (/^\{[^{}$`'"\\]*,[^{}$`'"\\]*\}$/.test(part.text)) return part.text.slice(1, -1).split(",");
      break;
    case "Glob":
      expander.search(part);
      return [part.value];
  }
  expander.search(part);
  return [UNKNOWN];
}

/** The text of parts that are in double quotes or in a heredoc. */
export function textOf(parts: readonly WordPart[], expander: Expander): string {
  expander.spendWords(parts.length);
  return parts.map((part) => alternatives(part, expander, true)[0]).join("");
}

/** The arguments that a word's parts become, with their quotes removed. */
export function wordsOf(parts: readonly WordPart[], expander: Expander): string[] {
  let words = [""];
  for (const part of parts) {
    const found = alternatives(part, expander, false);
    const endings = words.length * found.length > MAX_BRACE_WORDS ? [UNKNOWN] : found;
    words = words.flatMap((word) => endings.map((ending) => word + ending));
    expander.spendWords(words.length);
  }
  return words.flatMap((word) => (word.includes(SPLIT) ? word.split(SPLIT).filter(Boolean) : word));
}

/** An absolute path, or UNKNOWN where not even its start is known. */
export function resolvePath(cwd: string, path: string): string {
  if (cwd.length + path.length > MAX_PATH_CHARACTERS) return UNKNOWN;
  if (/^[/~]/.test(path)) return absolutePath(path);
  return cwd === UNKNOWN || path === "" || path.startsWith(UNKNOWN) ? UNKNOWN : posix.resolve(cwd, path);
}

/** The shell source for one argument. */
export const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;
