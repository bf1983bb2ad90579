/** Everything inside these blocks is a limit or a guard. */
const GUARD_BLOCKS = ["limits", "permission", "retention", "api", "groups"];

/** These are, wherever they stand. Left out, each falls back to something that may be looser than its writer meant. */
const GUARD_KEY = /^(max[A-Z]\w*|idleHours|mode|only|agents|categories|messaging|enabled|save)$/;

/** The paths of the limits and guards that have no value. Any other empty key is the same as no key. */
export function emptyGuards(value: unknown, path: string[] = []): string[][] {
  if (typeof value !== "object") return [];
  if (value !== null) return Object.entries(value).flatMap(([key, inner]) => emptyGuards(inner, [...path, key]));
  const [block = "", ...keys] = path;
  const isGuard = GUARD_BLOCKS.includes(block) || keys.includes("access") || GUARD_KEY.test(keys.at(-1) ?? "");
  return keys.length > 0 && isGuard ? [path] : [];
}
