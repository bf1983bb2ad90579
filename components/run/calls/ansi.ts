// biome-ignore-all lint/suspicious/noControlCharactersInRegex: this file is about control characters
import Anser from "anser";

export interface Piece {
  text: string;
  className: string;
}

/** Matches escape sequences other than colours: window titles, links, cursor movements and so on. */
const OTHER_ESCAPES =
  /\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b\[(?![\d;]*m)[0-?]*[ -/]*[@-~]?|\x1b(?!\[)[ -/]*[0-~]?/g;
const UNPRINTABLE = /[\x00-\x06\x08\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f]/g;
/** A placeholder for "erase to the end of the line" while colours are parsed. */
const ERASE = "\x0e";
/** The bell character also terminates titles and links, so it must be removed after them. */
const BELL = "\x07";

/**
 * Theme colours, keyed by which of red, green and blue are strong. Unlike terminal colours, they are readable in both
 * light and dark mode.
 */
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

/** Applies carriage returns and line erasures, which progress bars use to overwrite their line. */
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

/** Converts a program's output to styled pieces of text, as a terminal would finally display it. */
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

export function stripEscapes(output: string): string {
  return terminalPieces(output)
    .map(({ text }) => text)
    .join("");
}

/** Escapes the characters that could disguise a command: control characters, and those that reverse or hide text. */
export function escapeHiddenCharacters(text: string): string {
  return text.replace(
    /[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]/g,
    (character) => `\\u{${character.charCodeAt(0).toString(16)}}`,
  );
}
