import truncate from "cli-truncate";
import stringWidth from "string-width";
import type { Cell, Row } from "#core/command.ts";
import { stripControls } from "../controls.ts";
import type { Style, Styled } from "../protocol.ts";
import { joinLines, styled } from "./text.ts";

const GAP = "  ";
/** A column keeps this much on a narrow terminal, and the row then wraps. */
const MIN_COLUMN = 10;
const TIME = /^\d{4}-\d\d-\d\dT[\d:.]+Z$/;
const STATE_COLUMN = /^(status|state|checks)$/i;
const STATE_STYLES: [RegExp, Style][] = [
  [/^(succeeded|passed|merged|ready|active|ok)$/, "green"],
  [/^(failed|spent|disabled)$/, "red"],
  [/^(running|queued|open)$/, "cyan"],
  [/^(waiting|stopped|paused|low)$/, "yellow"],
];
const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

/** Near times are relative, because the server does not know the terminal's time zone. */
function formatTime(time: string, now: number): string {
  const ms = Date.parse(time) - now;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(ms) >= size) ?? [];
  if (!unit) return "just now";
  if (Math.abs(ms) > 30 * 86_400_000) return time.slice(0, 10);
  return new Intl.RelativeTimeFormat("en", { style: "narrow" }).format(Math.trunc(ms / size), unit);
}

function cellText(cell: Cell, now: number): string {
  const text = Array.isArray(cell) ? cell.join(", ") : String(cell ?? "");
  return TIME.test(text) ? formatTime(text, now) : stripControls(text.slice(0, 1000)).replace(/\s+/g, " ").trim();
}

function cellStyles(heading: string, column: number, text: string): Style[] {
  if (STATE_COLUMN.test(heading)) return STATE_STYLES.flatMap(([pattern, style]) => (pattern.test(text) ? style : []));
  return column === 0 ? ["cyan"] : [];
}

/** Narrows the widest columns until a row fits. The first stays whole, because it is what a person copies. */
function fitWidths([first = 0, ...rest]: readonly number[], columns: number): number[] {
  const cutTo = (limit: number): number[] => rest.map((width) => Math.min(width, limit));
  const spare = (limit: number): number =>
    cutTo(limit).reduce((left, width) => left - width - GAP.length, columns - first);
  let limit = Math.max(0, ...rest);
  while (limit > MIN_COLUMN && spare(limit) < 0) limit--;
  return [first, ...cutTo(limit)];
}

/** Lines up cells that are already styled, and cuts them to fit `columns`. */
export function alignRows(rows: readonly Styled[][], columns = Number.POSITIVE_INFINITY): Styled[] {
  const needed = (rows[0] ?? []).map((_, index) =>
    rows.reduce((widest, row) => Math.max(widest, stringWidth(row[index]?.text ?? "")), 0),
  );
  const widths = fitWidths(needed, columns);
  function fit(cell: Styled, index: number): Styled[] {
    const width = widths[index] ?? 0;
    const cut = { ...cell, text: truncate(cell.text, width) };
    return index === needed.length - 1 ? [cut] : [cut, styled(" ".repeat(width - stringWidth(cut.text)) + GAP)];
  }
  return joinLines(rows.map((row) => row.flatMap(fit)));
}

/** Draws rows under their keys as headings. A column that is empty in every row is left out. */
export function renderTable(rows: readonly Row[], columns: number, now: number = Date.now()): Styled[] {
  const headings = Object.keys(rows[0] ?? {}).filter((heading) => rows.some((row) => cellText(row[heading], now)));
  const body = rows.map((row) =>
    headings.map((heading, column) => {
      const text = cellText(row[heading], now);
      return styled(text, ...cellStyles(heading, column, text));
    }),
  );
  return alignRows([headings.map((heading) => styled(heading.toUpperCase(), "dim")), ...body], columns);
}
