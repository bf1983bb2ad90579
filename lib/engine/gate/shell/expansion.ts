import { posix } from "node:path";
import type { ParsedScript, WordPart } from "unbash";
import { absolutePath } from "#engine/tools/paths.ts";

/** The placeholder for any part of a word whose value is known only at run time. */
export const UNKNOWN = "\uFFFC";

const MAX_BRACE_WORDS = 64;
/** The kernel rejects longer paths. */
const MAX_PATH_CHARACTERS = 4096;
/** Marks where the shell splits a word. No real argument can contain this character. */
const SPLIT = "\0";

/** Supplies the values of the expansions in a word. */
export interface Expander {
  countWords(count: number): void;
  variable(name: string): string;
  /** Analyses the script, and returns what it prints. */
  output(script: ParsedScript | undefined): string;
  /** Analyses the commands inside a part whose value cannot be known. */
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
      return [expandQuotedParts(part.parts, expander)];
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

/** Expands parts that are inside double quotes or a heredoc. */
export function expandQuotedParts(parts: readonly WordPart[], expander: Expander): string {
  expander.countWords(parts.length);
  return parts.map((part) => alternatives(part, expander, true)[0]).join("");
}

/** Expands a word's parts into arguments, with quotes removed. */
export function expandParts(parts: readonly WordPart[], expander: Expander): string[] {
  let words = [""];
  for (const part of parts) {
    const found = alternatives(part, expander, false);
    const endings = words.length * found.length > MAX_BRACE_WORDS ? [UNKNOWN] : found;
    words = words.flatMap((word) => endings.map((ending) => word + ending));
    expander.countWords(words.length);
  }
  return words.flatMap((word) => (word.includes(SPLIT) ? word.split(SPLIT).filter(Boolean) : word));
}

/** Returns an absolute path, or UNKNOWN if the start of the path is not known. */
export function resolvePath(cwd: string, path: string): string {
  if (cwd.length + path.length > MAX_PATH_CHARACTERS) return UNKNOWN;
  if (/^[/~]/.test(path)) return absolutePath(path);
  return cwd === UNKNOWN || path === "" || path.startsWith(UNKNOWN) ? UNKNOWN : posix.resolve(cwd, path);
}
