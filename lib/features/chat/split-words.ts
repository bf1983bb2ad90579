import { AppError } from "#core/errors.ts";

const MAX_WORDS = 10_000;

export function checkWordLimit(count: number): void {
  if (count > MAX_WORDS) throw new AppError("too_large", "A command may have up to 10,000 words.");
}

const CLOSERS: Record<string, string> = { '"': '"”', "“": '”"', "”": '”"', "„": "“”", "'": "'’", "‘": "’'", "`": "`" };
/** These can also start a word, as in '90s, so an unclosed one is not an error. */
const APOSTROPHES = "'‘`";

export interface Word {
  value: string;
  /** The word as it was typed, with its quotes and leading whitespace. */
  typed: string;
  /** A quoted word is never an option. */
  quoted?: boolean;
}

/**
 * Splits a command into words. It accepts the curly quotes, long dashes and no-break spaces that chat clients and macOS
 * insert.
 */
export function splitWords(text: string): Word[] {
  const neverClosed = new Set<string>();

  function quoteAt(start: string): RegExpExecArray | null {
    const [opener = ""] = start;
    const closers = CLOSERS[opener];
    if (!closers || neverClosed.has(opener) || start.startsWith("``")) return null;
    // In `"tabs", not "spaces"`, the first quote has closed, and the rest is prose.
    const inProse = new RegExp(`^(.[^${closers}]*[${closers}][,.;:!?)]+)(?=\\s|$)`).exec(start);
    if (inProse) return inProse;
    // A quote closes only at the end of a word, so an apostrophe inside a word does not close it.
    const match = new RegExp(`^.(.*?)[${closers}](?=\\s|$)`, "s").exec(start);
    if (match) return match;
    if (!APOSTROPHES.includes(opener) && !new RegExp(`[${closers}]`).test(start.slice(1)))
      throw new AppError("invalid", `A quote is not closed: ${start.slice(0, 40)}`);
    neverClosed.add(opener);
    return null;
  }

  const words: Word[] = [];
  let gap = "";
  let rest = text.trim();
  while (rest !== "") {
    checkWordLimit(words.length + 1);
    const [flag = ""] = /^(?:--|[—–])[\w.-]+=/.exec(rest) ?? [];
    const start = rest.slice(flag.length);
    const quote = quoteAt(start);
    const [taken = "", inside = taken] = quote ?? /^\S*/.exec(start) ?? [];
    const quoted = !!quote && !flag;
    const value = quoted ? inside : (flag + inside).replace(/^[—–](?=[a-z])/i, "--");
    words.push({ value, typed: gap + flag + taken, quoted });
    gap = /^\s*/.exec(start.slice(taken.length))?.[0] ?? "";
    rest = start.slice(taken.length + gap.length);
  }
  return words;
}
