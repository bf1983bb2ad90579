// Parsing blocks the server's event loop. Its time grows with the square of the number of markup characters in a block,
// and its stack depth with the text's nesting.
const MAX_CHARACTERS = 40_000;
const MAX_BLOCKS = 1000;
const MAX_EFFORT = 400 ** 2;
const BLOCK_END = /\n(?= {0,3}(?:\n|[-*+] \S))/;
/** Matches markup characters, except an underscore inside a word. Newlines count because table rows are as slow. */
const MARK = /[*~[\]<]|(?<![a-z\d])_|_(?![a-z\d])|\n/gi;
const DEEP_NESTING = /^(?:[ \t]*(?:>|[-*+][ \t]|\d+[.)][ \t])){20}|^[ \t]{60,200}(?:>|[-*+][ \t]|\d+[.)][ \t])/m;

/** Whether Markdown would be slow to parse, and so must be taken as plain text. */
export function isTooHardToParse(text: string): boolean {
  if (text.length > MAX_CHARACTERS || DEEP_NESTING.test(text)) return true;
  const blocks = text.split(BLOCK_END);
  return (
    blocks.length > MAX_BLOCKS ||
    blocks.reduce((effort, block) => effort + (block.match(MARK)?.length ?? 0) ** 2, 0) > MAX_EFFORT
  );
}
