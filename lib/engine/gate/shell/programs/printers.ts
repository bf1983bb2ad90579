import type { Arguments } from "../options.ts";
import { operands, optionPaths, type Program, type Programs } from "./program.ts";

const printer = (valued = ""): Program => ({ valued, reads: operands });

/** Returns the files that jq reads. Its first operand is a filter, such as `.env`, and some options take two values. */
function jqFiles({ words }: Arguments): string[] {
  const takesTwo = (word = ""): boolean => /^--(arg|argjson|rawfile|slurpfile)$/.test(word);
  const isValue = (index: number): boolean =>
    takesTwo(words[index - 1]) || takesTwo(words[index - 2]) || words[index - 1] === "--indent";
  const positional = words.filter((word, index) => !word.startsWith("-") && !isValue(index));
  const named = words.filter((_word, index) => /^--(raw|slurp)file$/.test(words[index - 2] ?? ""));
  return [...(words.some((word) => /^--(json)?args$/.test(word)) ? [] : positional.slice(1)), ...named];
}

/** Programs that print the contents of their input files in some form. */
export const PRINTERS: Programs = {
  "tac rev zcat bzcat xzcat zstdcat zless comm": printer(),
  "less more most view": printer("-p -x"),
  "bat batcat": printer("-l --language -r --line-range --style --theme"),
  "base64 base32 basenc": printer("-w --wrap"),
  "od hexdump hd strings": printer("-A -j -N -t -n -s -e"),
  xxd: { valued: "-c -g -l -s", reads: (args) => args.operands.slice(0, 1) },
  "nl fold fmt pr expand unexpand": printer("-w --width -b -s -t"),
  cut: printer("-b -c -d --delimiter -f --fields"),
  "paste column join": printer("-d -s -o"),
  shuf: { ...printer("-n -i -o"), unless: "-e --echo" },
  iconv: { ...printer("-f -t -o --output"), writes: optionPaths("-o --output") },
  "diff sdiff diff3 colordiff": { ...printer("-x --exclude -I -U -C -L --label"), unless: "-q --brief" },
  jq: { reads: jqFiles },
  openssl: { reads: ({ words }) => words.filter((_word, index) => words[index - 1] === "-in") },
};
