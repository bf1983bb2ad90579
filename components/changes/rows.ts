// Turns a file's hunks into the rows that the review desk draws.
import { diffWordsWithSpace } from "diff";
import type { DiffLine } from "../ui/parse-diff.ts";

/** Unchanged lines between two hunks, numbered as in the new file. `count` is unknown for the end of an unread file. */
export interface Gap {
  after: number;
  before: number;
  count?: number;
}

export type Block = { kind: "lines"; lines: DiffLine[] } | ({ kind: "gap" } & Gap);

export const CONTEXT_STEP = 20;
/** git shows this many unchanged lines around a change, so a hunk with fewer at its end reaches the end of the file. */
const GIT_CONTEXT = 3;

/**
 * Returns the hunks with the gaps around them. `opened` says how many lines to show at each edge of the gap before each
 * hunk, and `text` is the new file's lines, once they have been read.
 */
export function toBlocks(
  hunks: DiffLine[][],
  text?: string[],
  opened: Record<number, number> = {},
): (Block & { index: number })[] {
  const blocks: (Block & { index: number })[] = [];
  let [before, after] = [1, 1];
  function addLines(lines: DiffLine[], index: number): void {
    const last = blocks.at(-1);
    if (last?.kind === "lines") last.lines.push(...lines);
    else if (lines.length > 0) blocks.push({ kind: "lines", lines: [...lines], index });
    before += lines.filter(({ sign }) => sign !== "+").length;
    after += lines.filter(({ sign }) => sign !== "-").length;
  }
  const unchanged = (count: number): DiffLine[] =>
    (text ?? [])
      .slice(after - 1, after - 1 + count)
      .map((line, offset) => ({ sign: " ", text: line, before: before + offset, after: after + offset }));
  function addGap(size: number, index: number): void {
    const edge = text ? (opened[index] ?? 0) : 0;
    const top = index === 0 ? 0 : Math.min(size, edge);
    const bottom = index === hunks.length ? 0 : Math.min(size - top, edge);
    const count = size - top - bottom;
    addLines(unchanged(top), index);
    if (count > 0) blocks.push({ kind: "gap", before, after, count, index });
    [before, after] = [before + count, after + count];
    addLines(unchanged(bottom), index);
  }

  for (const [index, lines] of hunks.entries()) {
    addGap((lines.find((line) => line.after)?.after ?? after) - after, index);
    addLines(lines, index);
  }
  const last = hunks.at(-1) ?? [];
  const trailing = last.length - 1 - last.findLastIndex(({ sign }) => sign !== " ");
  if (text) addGap(Math.max(0, text.length - after + 1), hunks.length);
  else if (trailing >= GIT_CONTEXT) blocks.push({ kind: "gap", before, after, index: hunks.length });
  return blocks;
}

/** The indexes of the lines that stand side by side. Each removed line faces the added line that took its place. */
export type Pair = [left: number | undefined, right: number | undefined];

export function toPairs(lines: readonly DiffLine[]): Pair[] {
  const pairs: Pair[] = [];
  let waiting: Pair[] = [];
  for (const [index, { sign }] of lines.entries()) {
    const removed = sign === "+" ? waiting.shift() : undefined;
    const pair: Pair = [sign === "+" ? undefined : index, sign === "-" ? undefined : index];
    if (removed) removed[1] = index;
    else pairs.push(pair);
    if (sign === "-") waiting.push(pair);
    if (sign === " ") waiting = [];
  }
  return pairs;
}

export type Range = [start: number, end: number];

const MAX_COMPARED_CHARACTERS = 1000;
const MAX_WORD_EDITS = 40;

/** Adds a range, joining it to the last one if only spaces lie between them, so that a phrase is marked as one. */
function addRange(ranges: Range[], line: string, start: number, length: number): void {
  const last = ranges.at(-1);
  if (last && line.slice(last[1], start).trim() === "") last[1] = start + length;
  else ranges.push([start, start + length]);
}

/** Returns where the words of two lines differ. Lines with little in common get no marks, which would only be noise. */
export function changedWords(before: string, after: string): [Range[], Range[]] {
  const isShort = before.length + after.length <= MAX_COMPARED_CHARACTERS;
  const parts = (isShort && diffWordsWithSpace(before, after, { maxEditLength: MAX_WORD_EDITS })) || [];
  const [removed, added]: [Range[], Range[]] = [[], []];
  let [left, right, shared] = [0, 0, 0];
  for (const part of parts) {
    const { length } = part.value;
    if (part.removed) addRange(removed, before, left, length);
    else if (part.added) addRange(added, after, right, length);
    else shared += part.value.trim().length;
    if (!part.added) left += length;
    if (!part.removed) right += length;
  }
  return shared * 4 < Math.min(before.trim().length, after.trim().length) ? [[], []] : [removed, added];
}
