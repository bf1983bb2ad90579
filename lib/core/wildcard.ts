import { LRUCache } from "lru-cache";

const patterns = new LRUCache<string, RegExp>({ max: 5000, memoMethod: compile });

function compile(pattern: string): RegExp {
  const [first, ...rest] = pattern.split(/\*+/).map((piece) => piece.split("?").map(RegExp.escape).join("."));
  const last = rest.pop();
  // Each middle piece takes its first match and never backtracks, so no pattern can make matching slow.
  const middle = rest.map((piece, index) => `(?=(.*?${piece}))\\${index + 1}(?:)`).join("");
  return new RegExp(`^${first}${middle}${last === undefined ? "" : `.*${last}`}$`, "s");
}

/** Matches an OpenCode pattern: `*` is any text, `?` is one character, and `ls *` also matches a bare `ls`. */
export function matchesWildcard(pattern: string, text: string): boolean {
  return patterns.memo(pattern).test(text) || (pattern.endsWith(" *") && matchesWildcard(pattern.slice(0, -2), text));
}
