import { Fault } from "#core/errors.ts";

const CLOSERS: Record<string, string> = { '"': '"”', "“": '”"', "”": '”"', "„": "“”", "'": "'’", "‘": "’'" };

export interface Word {
  value: string;
  /** As it was typed, with its quotes and the space before it. */
  typed: string;
}

/** Splits a typed command into words, as chat clients and macOS rewrite it: curly quotes, long dashes, no-break spaces. */
export function splitWords(text: string): Word[] {
  const words: Word[] = [];
  let gap = "";
  let rest = text.trim();
  while (rest !== "") {
    const [flag = ""] = /^(?:--|[—–])[\w.-]+=/.exec(rest) ?? [];
    const value = rest.slice(flag.length);
    const closers = CLOSERS[value[0] ?? ""];
    // A quote closes only at the end of a word, so an apostrophe inside one is just that.
    const match = closers ? new RegExp(`^.(.*?)[${closers}](?=\\s|$)`, "s").exec(value) : /^(\S*)/.exec(value);
    if (!match) throw new Fault("invalid", `A quote is not closed: ${value.slice(0, 40)}`);
    const word = flag + match[1];
    const typed = flag + match[0];
    words.push({ value: closers && !flag ? word : word.replace(/^[—–](?=\w)/, "--"), typed: gap + typed });
    gap = /^\s*/.exec(rest.slice(typed.length))?.[0] ?? "";
    rest = rest.slice(typed.length + gap.length);
  }
  return words;
}
