/** Quotes one argument for the shell. It always adds quotes, so the result is never a keyword or an assignment. */
export const shellQuote = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;
