import { Fault } from "#core/errors.ts";

export interface Replacement {
  oldText: string;
  newText: string;
  all?: boolean;
}

/** A part of a patch: whole lines, found after the part before it. */
export interface Hunk {
  /** Lines to pass first, such as a function's head. */
  after: string[];
  oldLines: string[];
  newLines: string[];
  atEnd?: boolean;
}

interface Span {
  start: number;
  end: number;
  text: string;
}

/** Characters that models type in place of one another. */
const ALIKE = ["'‘’‚‛", '"“”„‟', "-‐‑‒–—―−", " \u00a0\u2002\u2003\u2009\u202f"];

/** A longer pattern is more than the regular expression engine takes. */
const MAX_LOOSE_CHARACTERS = 5000;

/** Matches the text whatever its line endings, its typography and the blanks at its lines' ends. */
function loosely(text: string): string {
  const character = (one: string): string => {
    const group = ALIKE.find((alike) => alike.includes(one));
    return group ? `[${RegExp.escape(group)}]` : RegExp.escape(one);
  };
  return text
    .split(/[ \t]*\r?\n/)
    .map((line) => [...line].map(character).join(""))
    .join("[ \\t]{0,200}\\r?\\n");
}

function exactSpans(content: string, text: string): Omit<Span, "text">[] {
  const spans = [];
  for (let start = content.indexOf(text); start !== -1; start = content.indexOf(text, start + text.length)) {
    spans.push({ start, end: start + text.length });
  }
  return spans;
}

const lineEndOf = (content: string): string => /\r?\n/.exec(content)?.[0] ?? "\n";

function spansFor(content: string, { oldText, newText, all }: Replacement, path: string): Span[] {
  if (oldText === "") throw new Fault("invalid", "The text to replace is empty. To create a file, use write.");
  // A model that writes a carriage return means the exact bytes.
  const inFileStyle = (text: string): string =>
    `${oldText}${newText}`.includes("\r") ? text : text.replaceAll("\n", lineEndOf(content));
  let spans = exactSpans(content, inFileStyle(oldText));
  if (spans.length === 0 && oldText.length <= MAX_LOOSE_CHARACTERS) {
    spans = [...content.matchAll(new RegExp(loosely(oldText), "g"))].map(({ index, 0: match }) => ({
      start: index,
      end: index + match.length,
    }));
  }
  if (spans.length === 0)
    throw new Fault(
      "invalid",
      `The text to replace is not in ${path}. Read the file again, and copy the text exactly.`,
    );
  if (spans.length > 1 && !all)
    throw new Fault(
      "invalid",
      `The text to replace is in ${path} ${spans.length} times. Add lines around it to pick one.`,
    );
  const text = inFileStyle(newText);
  return spans.map((span) => ({ ...span, text }));
}

/** Each replacement is matched against the original, and none may overlap another. */
export function applyReplacements(content: string, replacements: readonly Replacement[], path: string): string {
  const spans = replacements.flatMap((one) => spansFor(content, one, path)).sort((a, b) => a.start - b.start);
  let result = "";
  let position = 0;
  for (const { start, end, text } of spans) {
    if (start < position) throw new Fault("invalid", `Two edits to ${path} overlap. Merge them into one.`);
    result += content.slice(position, start) + text;
    position = end;
  }
  return result + content.slice(position);
}

function findLines(lines: string[], wanted: string[], from: number, path: string): number {
  for (const tidy of [
    (line: string) => line.replace(/\r?\n$/, ""),
    (line: string) => line.trimEnd(),
    (line: string) => line.trim(),
  ]) {
    for (let start = from; start + wanted.length <= lines.length; start++) {
      if (wanted.every((line, index) => tidy(line) === tidy(lines[start + index] ?? ""))) return start;
    }
  }
  throw new Fault("invalid", `These lines are not in ${path}:\n${wanted.join("\n")}`);
}

export function applyHunks(content: string, hunks: readonly Hunk[], path: string): string {
  const mark = content.startsWith("\ufeff") ? "\ufeff" : "";
  const lineEnd = lineEndOf(content);
  const lacksEnd = content !== "" && !content.endsWith("\n");
  // Each line keeps its own ending, so that a file that mixes them changes only where the patch does.
  let lines: string[] = (content.slice(mark.length) + (lacksEnd ? lineEnd : "")).match(/[^\n]*\n/g) ?? [];
  let position = 0;
  for (const { after, oldLines, newLines, atEnd } of hunks) {
    for (const line of after) position = findLines(lines, [line], position, path) + 1;
    const appends = atEnd || (oldLines.length === 0 && after.length === 0);
    const start = findLines(
      lines,
      oldLines,
      appends ? Math.max(position, lines.length - oldLines.length) : position,
      path,
    );
    lines = lines.toSpliced(start, oldLines.length, ...newLines.map((line) => line + lineEnd));
    position = start + newLines.length;
  }
  return mark + (lacksEnd ? lines.join("").replace(/\r?\n$/, "") : lines.join(""));
}
