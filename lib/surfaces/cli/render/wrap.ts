import type { Styled } from "../protocol.ts";

const TOKEN = /\n| |[^ \n]+/g;

/** Breaks lines at spaces so that they fit in `columns`. Code is left whole, so that it can be copied. */
export function wrap(parts: readonly Styled[], columns: number): Styled[] {
  const tokens = parts.flatMap(({ text, styles }) =>
    (styles.includes("cyan") ? [text] : (text.match(TOKEN) ?? [])).map((token) => ({ text: token, styles })),
  );
  let width = 0;
  let space: { token: Styled; endsAt: number } | undefined;
  for (const token of tokens) {
    width += token.text.length;
    if (token.text === "\n") [width, space] = [0, undefined];
    else if (token.text === " ") space = { token, endsAt: width };
    else if (space && width > columns) {
      space.token.text = "\n";
      [width, space] = [width - space.endsAt, undefined];
    }
  }
  const joined: Styled[] = [];
  for (const token of tokens) {
    const last = joined.at(-1);
    if (last?.styles === token.styles) last.text += token.text;
    else joined.push(token);
  }
  return joined;
}
