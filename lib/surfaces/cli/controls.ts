import { stripVTControlCharacters } from "node:util";

/** Strips control characters, so that a model's output cannot move the cursor or retitle the terminal. */
export const stripControls = (line: string): string =>
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
  stripVTControlCharacters(line).replace(/[\0-\x08\x0b-\x1f\x7f-\x9f]/g, "");
