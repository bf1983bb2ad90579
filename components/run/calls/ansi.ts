// biome-ignore-all lint/suspicious/noControlCharactersInRegex: this file is about control characters
import Anser from "anser";

export interface Piece {
  text: string;
  className: string;
}

/** Titles and links, then cursor moves and the like. Only colours are left. */
const OTHER_ESCAPES =
  /\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b\[(?![\d;]*m)[0-?]*[ -/]*[@-~]?|\x1b(?!\[)[ -/]*[0-~]?/g;
const UNPRINTABLE = /[\x00-\x06\x08\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f]/g;
/** Stands for "erase to the end of the line" while the colours are read. */
const ERASE = "\x0e";
/** It also ends a title or a link, so it goes after them. */
const BELL = "\x07";

/** By which of red, green and blue are strong. The page's own colours are readable in light and dark, as a terminal's are not. */
const HUES: Record<string, string> = {
  "100": "text-bad",
  "010": "text-good",
  "110": "text-warn",
  "001": "text-live",
  "101": "text-violet",
  "011": "text-teal",
};

function hueOf(rgb: string | null): string | undefined {
  const channels = rgb?.split(",").map(Number) ?? [];
  const [least, most] = [Math.min(...channels), Math.max(...channels)];
  return most - least > 40 ? HUES[channels.map((value) => Number(value > (least + most) / 2)).join("")] : undefined;
}

function toPiece({ content, fg, bg, decorations }: Anser.AnserJsonEntry): Piece {
  const colour = hueOf(bg) ?? hueOf(fg) ?? ((decorations.includes("dim") || fg === "85, 85, 85") && "text-muted");
  return {
    text: content,
    className: [colour, (bg || decorations.includes("bold")) && "font-bold"].filter(Boolean).join(" "),
  };
}

/** A progress bar goes back to the start of its line, and draws over it. */
function overdraw(pieces: Piece[]): Piece[] {
  const cells: Piece[] = [];
  let [lineStart, cursor] = [0, 0];
  for (const { text: all, className } of pieces) {
    for (const text of all) {
      if (text === "\r") cursor = lineStart;
      else if (text === ERASE) cells.length = cursor;
      else if (text === "\n") lineStart = cursor = cells.push({ text, className });
      else cells[cursor++] = { text, className };
    }
  }
  const joined: Piece[] = [];
  for (const cell of cells) {
    const last = joined.at(-1);
    if (last?.className === cell.className) last.text += cell.text;
    else joined.push(cell);
  }
  return joined;
}

/** A program's output as a terminal would have left it. */
export function terminalPieces(output: string): Piece[] {
  const text = output
    .replace(UNPRINTABLE, "")
    .replace(/\x1b\[[01]?G/g, "\r")
    .replace(/\x1b\[2K/g, `\r${ERASE}`)
    .replace(/\x1b\[0?K/g, ERASE)
    .replace(OTHER_ESCAPES, "")
    .replaceAll(BELL, "");
  const pieces = Anser.ansiToJson(text, { remove_empty: true }).map(toPiece);
  return text.includes("\r") || text.includes(ERASE) ? overdraw(pieces) : pieces;
}

export function withoutEscapes(output: string): string {
  return terminalPieces(output)
    .map(({ text }) => text)
    .join("");
}

/** Shows the characters that could make a command look like another: controls, and those that turn or hide text. */
export function unmasked(text: string): string {
  return text.replace(
    /[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]/g,
    (character) => `\\u{${character.charCodeAt(0).toString(16)}}`,
  );
}
