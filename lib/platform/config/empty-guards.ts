/** Everything inside these blocks is a limit or a guard. */
const GUARD_BLOCKS = ["limits", "budgets", "permission", "retention", "api", "groups"];

/** These keys are limits or guards in any block. Their defaults may be looser than the author intended. */
const GUARD_KEY = /^(max[A-Z]\w*|idleHours|mode|only|agents|categories|messaging|enabled|save)$/;

/** Returns the paths of the limits and guards that have no value. Other empty keys are treated as absent. */
export function findEmptyGuards(value: unknown, path: string[] = []): string[][] {
  if (typeof value !== "object") return [];
  if (value !== null) return Object.entries(value).flatMap(([key, inner]) => findEmptyGuards(inner, [...path, key]));
  const [block = "", ...keys] = path;
  const isGuard = GUARD_BLOCKS.includes(block) || keys.includes("access") || GUARD_KEY.test(keys.at(-1) ?? "");
  return keys.length > 0 && isGuard ? [path] : [];
}
