import * as fc from "fast-check";
import { expect, test } from "vitest";
import { escapeHiddenCharacters, stripEscapes, terminalPieces } from "./ansi.ts";

test.each([
  ["a progress bar shows only its final state", "10%\r50%\r100%\ndone", "100%\ndone"],
  ["overwriting with shorter text keeps the rest of the line", "abcdef\rXY", "XYcdef"],
  ["a line that is erased starts afresh", "abcdef\r\x1b[KXY\nabcdef\x1b[2K\rZ", "XY\nZ"],
  ["Windows line ends lose nothing", "one\r\ntwo\r\n", "one\ntwo\n"],
  ["a link keeps its text", "\x1b]8;;https://example.test\x07docs\x1b]8;;\x07", "docs"],
  ["cursor movements are removed", "\x1b[?25l\x1b[1Aup\x1b(B", "up"],
])("%s", (_name, output, shown) => expect(stripEscapes(output)).toBe(shown));

test("colours from every terminal palette map to theme colours", () => {
  const pieces = terminalPieces("\x1b[31ma\x1b[38;5;46mb\x1b[38;2;20;40;250mc\x1b[0md");
  expect(pieces.map(({ className }) => className)).toEqual(["text-bad", "text-good", "text-live", ""]);
});

test("no output leaves an escape or a carriage return on the page", async () => {
  const part = fc.constantFrom("\x1b", "[", "]", "31", ";", "m", "K", "\r", "\n", "\x07", "a", "?", "38;5");
  await fc.assert(
    fc.property(fc.array(part, { maxLength: 30 }), (parts) => {
      const shown = stripEscapes(parts.join(""));
      return !shown.includes("\x1b") && !shown.includes("\r");
    }),
    { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 500) },
  );
});

test("characters that disguise a command are spelt out", () => {
  expect(escapeHiddenCharacters("ls \u202e\rrm\n\tü")).toBe("ls \\u{202e}\\u{d}rm\n\tü");
});
