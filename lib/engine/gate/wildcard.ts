const MAX_CACHED = 5000;
const cache = new Map<string, RegExp>();

function compile(pattern: string): RegExp {
  const [first, ...rest] = pattern
    .split(/\*+/)
    .map((piece) => piece.replace(/[\\^$.+()[\]{}|]/g, "\\$&").replaceAll("?", "."));
  const last = rest.pop();
  // Each middle piece takes its first match and never backtracks, so no pattern can make matching slow.
  const middle = rest.map((piece, index) => `(?=(.*?${piece}))\\${index + 1}(?:)`).join("");
  return new RegExp(`^${first}${middle}${last === undefined ? "" : `.*${last}`}$`, "s");
}

/** Matches an OpenCode pattern: `*` is any text, `?` is one character, and `ls *` also matches a bare `ls`. */
export function matchesWildcard(pattern: string, text: string): boolean {
  let compiled = cache.get(pattern);
  if (!compiled) {
    if (cache.size >= MAX_CACHED) cache.clear();
    compiled = compile(pattern);
    cache.set(pattern, compiled);
  }
  return compiled.test(text) || (pattern.endsWith(" *") && matchesWildcard(pattern.slice(0, -2), text));
}
