import { diffArrays } from "diff";
import { sliceText } from "#core/cut.ts";
import { AppError } from "#core/errors.ts";
import { lineEndOf } from "./replace.ts";

/** One part of a patch. It matches whole lines, and is searched for after the previous hunk. */
export interface Hunk {
  /** Lines that must come before the hunk, such as a function's signature. */
  after: string[];
  oldLines: string[];
  newLines: string[];
  atEnd?: boolean;
}

/** The ways to normalize lines before comparing them, strictest first. */
const NORMALIZERS = [
  (line: string) => line.replace(/\r?\n$/, ""),
  (line: string) => line.trimEnd(),
  (line: string) => line.trim(),
];

function indexOfLines(lines: string[], wanted: string[], from: number): number | undefined {
  for (const normalize of NORMALIZERS) {
    const normalized = wanted.map(normalize);
    for (let start = from; start + wanted.length <= lines.length; start++) {
      if (normalized.every((line, index) => line === normalize(lines[start + index] ?? ""))) return start;
    }
  }
  return undefined;
}

const notFound = (wanted: string[], path: string): AppError =>
  new AppError("invalid", `These lines are not in ${path}:\n${sliceText(wanted.join("\n"), 0, 4000)}`);

function locate(lines: string[], hunk: Hunk, position: number, path: string): Hunk & { start: number } {
  const { after, oldLines, newLines, atEnd } = hunk;
  let from = position;
  for (const landmark of after) {
    const found = indexOfLines(lines, [landmark], from);
    if (found === undefined) throw notFound([landmark], path);
    from = found + 1;
  }
  // Models often repeat the landmark as the first of the old lines.
  if (after.length > 0 && oldLines[0]?.trim() === after.at(-1)?.trim()) from--;
  const appends = atEnd || (oldLines.length === 0 && after.length === 0);
  const start = indexOfLines(lines, oldLines, appends ? Math.max(from, lines.length - oldLines.length) : from);
  if (start !== undefined) return { ...hunk, start };
  // A blank line between two hunks is parsed as the last line of the first, so try again without it.
  if (oldLines.length > 1 && oldLines.at(-1) === "" && newLines.at(-1) === "")
    return locate(lines, { ...hunk, oldLines: oldLines.slice(0, -1), newLines: newLines.slice(0, -1) }, position, path);
  throw notFound(oldLines, path);
}

const indentOf = (line: string): string | undefined => /^\s*(?=\S)/.exec(line)?.[0];

/**
 * Refuses new lines whose indentation is based on misquoted old lines, which would change Python's or YAML's meaning.
 */
function requireMatchingIndent(found: string[], { oldLines, newLines }: Hunk, path: string): void {
  const fits = oldLines.map((line, index) => indentOf(line) === indentOf(found[index] ?? ""));
  if (fits.every(Boolean)) return;
  let position = 0;
  let replaced: string | undefined;
  for (const { added, removed, value } of diffArrays(oldLines, newLines)) {
    const indents = value.map(indentOf).filter((indent) => indent !== undefined);
    // New lines are safe only if they start at the indentation of correctly quoted lines and never go shallower.
    const isSure = indents[0] === replaced && indents.every((indent) => indent.startsWith(replaced ?? ""));
    if (added && indents.length > 0 && !isSure)
      throw new AppError(
        "invalid",
        `These lines are indented otherwise in ${path}:\n${sliceText(found.join(""), 0, 4000)}`,
      );
    replaced = removed && fits.slice(position, position + value.length).every(Boolean) ? indents[0] : undefined;
    if (!added) position += value.length;
  }
}

/** Returns the new text. Unchanged lines keep the file's whitespace and line endings, not the patch's. */
function replacement(found: string[], { oldLines, newLines }: Hunk, lineEnd: string): string {
  const kept = Map.groupBy(found, (_line, index) => oldLines[index]);
  return newLines.map((line) => kept.get(line)?.shift() ?? line + lineEnd).join("");
}

export function applyHunks(content: string, hunks: readonly Hunk[], path: string): string {
  const mark = content.startsWith("\ufeff") ? "\ufeff" : "";
  const body = content.slice(mark.length);
  const lineEnd = lineEndOf(body);
  const lacksEnd = body !== "" && !body.endsWith("\n");
  const lines: string[] = (lacksEnd ? body + lineEnd : body).match(/[^\n]*\n/g) ?? [];
  let result = "";
  let position = 0;
  for (const requested of hunks) {
    const { start, ...hunk } = locate(lines, requested, position, path);
    const end = start + hunk.oldLines.length;
    const found = lines.slice(start, end);
    requireMatchingIndent(found, hunk, path);
    // A file may mix line endings, so the replaced lines decide which ending to use.
    const staying = new Set(hunk.newLines);
    const replaced = found.find((_line, index) => !staying.has(hunk.oldLines[index] ?? "")) ?? found[0];
    result += lines.slice(position, start).join("") + replacement(found, hunk, lineEndOf(replaced ?? lineEnd));
    position = end;
  }
  result += lines.slice(position).join("");
  return mark + (lacksEnd ? result.replace(/\r?\n$/, "") : result);
}
