// biome-ignore-all lint/suspicious/noControlCharactersInRegex: this file is about control characters
import Anser from "anser";

export interface Piece {
  text: string;
  className: string;
}

/** Titles and links, then cursor moves and the like. Only colours are left. */
const OTHER_ESCAPES = /\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b\[(?![\d;]*m)[0-?]*[ -/]*[@-~]?|\x1b(?!\[)[ -/]*[0-~]?/g;
const COLOURS = /\x1b\[[\d;]*m/g;
const UNPRINTABLE = /[\x00-\x08\x0b-\x1a\x1c-\x1f\x7f]/g;

/** A progress bar draws over its line. What is left is the last drawing, in the colours that came before it. */
function lastDrawing(line: string): string {
  const drawings = line.split("\r");
  const last = drawings.findLastIndex((drawing) => drawing.replace(COLOURS, "") !== "");
  return drawings.map((drawing, index) => (index === last ? drawing : (drawing.match(COLOURS)?.join("") ?? ""))).join("");
}

/** By which of red, green and blue are strong. The page's own colours are readable in light and dark, as a terminal's are not. */
const HUES: Record<string, string> = { "100": "text-bad", "010": "text-good", "110": "text-warn", "001": "text-live", "101": "text-violet", "011": "text-teal" };

function hueOf(rgb: string | null): string | undefined {
  const channels = rgb?.split(",").map(Number) ?? [];
  const [least, most] = [Math.min(...channels), Math.max(...channels)];
  return most - least > 40 ? HUES[channels.map((value) => Number(value > (least + most) / 2)).join("")] : undefined;
}

export function withoutEscapes(output: string): string {
  return terminalText(output).replace(COLOURS, "");
}

function terminalText(output: string): string {
  return output.replace(OTHER_ESCAPES, "").split("\n").map((line) => (line.includes("\r") ? lastDrawing(line) : line)).join("\n").replace(UNPRINTABLE, "");
}

/** A program's output as a terminal would have left it. */
export function terminalPieces(output: string): Piece[] {
  return Anser.ansiToJson(terminalText(output), { remove_empty: true }).map(({ content, fg, bg, decorations }) => {
    const colour = hueOf(bg) ?? hueOf(fg) ?? ((decorations.includes("dim") || fg === "85, 85, 85") && "text-muted");
    return { text: content, className: [colour, (bg || decorations.includes("bold")) && "font-bold"].filter(Boolean).join(" ") };
  });
}

/** Shows the characters that could make a command look like another: controls, and those that turn or hide text. */
export function unmasked(text: string): string {
  return text.replace(/[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]/g, (character) => `\\u{${character.charCodeAt(0).toString(16)}}`);
}
