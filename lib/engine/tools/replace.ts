import { AppError } from "#core/errors.ts";

export interface Replacement {
  oldText: string;
  newText: string;
  all?: boolean;
}

interface Span {
  start: number;
  end: number;
  text: string;
}

/** Characters that models type in place of one another. */
const ALIKE = ["'‘’‚‛", '"“”„‟', "-‐‑‒–—―−", " \u00a0\u2002\u2003\u2009\u202f"];

/** The regular expression engine cannot compile a pattern for longer text. */
const MAX_LOOSE_CHARACTERS = 5000;

const LINE_BREAK = /(?<![ \t])[ \t]*\r?\n/g;

/** Returns a pattern that matches the text regardless of line endings, typography and trailing whitespace. */
function loosePattern(text: string): string {
  const character = (char: string): string => {
    const group = ALIKE.find((alike) => alike.includes(char));
    return group ? `[${RegExp.escape(group)}]` : RegExp.escape(char);
  };
  return text
    .split(LINE_BREAK)
    .map((line) => [...line].map(character).join(""))
    .join("[ \\t]{0,200}\\r?\\n");
}

/**
 * Returns the new text, keeping the file's own quotes, dashes and spaces in the parts that the edit does not change.
 */
function inTypographyOf(found: string, { oldText, newText }: Replacement, path: string): string {
  const [actual = "", typed = "", wanted = ""] = [found, oldText, newText].map((text) =>
    text.replace(LINE_BREAK, "\n"),
  );
  if (actual === typed) return newText;
  const shorter = Math.min(typed.length, wanted.length);
  let start = 0;
  while (start < shorter && typed[start] === wanted[start]) start++;
  let end = 0;
  while (start + end < shorter && typed.at(-1 - end) === wanted.at(-1 - end)) end++;
  const changed = wanted.slice(start, wanted.length - end);
  const isUnsure = typed
    .split("")
    .some((char, at) => at >= start && at < typed.length - end && char !== actual[at] && changed.includes(char));
  if (isUnsure || actual.length !== typed.length)
    throw new AppError("invalid", `${path} has other quotes, dashes or spaces there. Copy them exactly:\n${found}`);
  const breaks = newText.matchAll(LINE_BREAK);
  return (actual.slice(0, start) + changed + actual.slice(actual.length - end)).replaceAll(
    "\n",
    () => breaks.next().value?.[0] ?? "\n",
  );
}

/** Finds exact matches. Overlapping ones are included unless `all` is set, because they also make an edit ambiguous. */
function exactSpans(content: string, text: string, all = false): Omit<Span, "text">[] {
  const spans = [];
  for (
    let start = content.indexOf(text);
    start !== -1;
    start = content.indexOf(text, start + (all ? text.length : 1))
  ) {
    spans.push({ start, end: start + text.length });
  }
  return spans;
}

export const lineEndOf = (content: string): string => /\r?\n/.exec(content)?.[0] ?? "\n";

function spansFor(content: string, replacement: Replacement, path: string): Span[] {
  const { oldText, newText, all } = replacement;
  if (oldText === "") throw new AppError("invalid", "The text to replace is empty. To create a file, use write.");
  // A model that writes a carriage return means the exact bytes.
  const isVerbatim = `${oldText}${newText}`.includes("\r");
  const inStyleOf = (sample: string, text: string): string =>
    isVerbatim ? text : text.replaceAll("\n", lineEndOf(sample));
  let spans = exactSpans(content, inStyleOf(content, oldText), all);
  const isLoose = spans.length === 0 && oldText.length <= MAX_LOOSE_CHARACTERS;
  if (isLoose) {
    spans = [...content.matchAll(new RegExp(loosePattern(oldText), "g"))].map(({ index, 0: match }) => ({
      start: index,
      end: index + match.length,
    }));
  }
  if (spans.length === 0)
    throw new AppError(
      "invalid",
      `The text to replace is not in ${path}. Read the file again, and copy the text exactly.`,
    );
  if (spans.length > 1 && !all)
    throw new AppError(
      "invalid",
      `The text to replace is in ${path} ${spans.length} times. Add lines around it to pick one.`,
    );
  const fileEnd = lineEndOf(content);
  return spans.map(({ start, end }) => {
    const found = content.slice(start, end);
    // A file may mix line endings, so the replaced lines decide which ending to use.
    const sample = oldText.includes("\n") ? found : fileEnd;
    const text = isLoose ? inTypographyOf(found, replacement, path) : newText;
    const guessedCrlf = oldText.includes("\r\n") && !found.includes("\r");
    return { start, end, text: guessedCrlf ? text.replaceAll("\r\n", "\n") : inStyleOf(sample, text) };
  });
}

/** Each replacement is matched against the original, and none may overlap another. */
export function applyReplacements(content: string, replacements: readonly Replacement[], path: string): string {
  const spans = replacements.flatMap((edit) => spansFor(content, edit, path)).sort((a, b) => a.start - b.start);
  let result = "";
  let position = 0;
  for (const { start, end, text } of spans) {
    if (start < position) throw new AppError("invalid", `Two edits to ${path} overlap. Merge them into one.`);
    result += content.slice(position, start) + text;
    position = end;
  }
  return result + content.slice(position);
}
