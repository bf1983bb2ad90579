import { type Document, isAlias, isCollection, isNode, isPair, isScalar, type Node } from "yaml";

const MAX_DEPTH = 20;
const MAX_ALIASES = 1000;
const MAX_VALUES = 100_000;

export const TOO_DEEP = `it is nested more than ${MAX_DEPTH} levels deep`;

/** Returns the first place where a document exceeds a limit, without expanding any alias. */
export function findExceededLimit(document: Document): { offset?: number; message: string } | undefined {
  /** How many values each anchor expands to. The size is undefined while the walk is inside that anchor. */
  const sizes = new Map<string, number | undefined>();
  let aliases = 0;
  let values = 0;
  const at = ({ range }: Node, message: string) => ({ offset: range?.[0], message });

  function walk(node: unknown, depth: number): ReturnType<typeof findExceededLimit> {
    if (isPair(node)) return walk(node.key, depth) ?? walk(node.value, depth);
    if (!isNode(node)) return undefined;
    if (depth > MAX_DEPTH) return at(node, TOO_DEEP);
    const before = values;
    if (isAlias(node)) {
      const size = sizes.get(node.source);
      if (!sizes.has(node.source))
        return at(node, `no anchor is named ${node.source}. Put text that starts with * in quotes`);
      if (size === undefined) return at(node, "an alias contains itself");
      if (++aliases > MAX_ALIASES) return at(node, "use at most 1,000 aliases");
      values += size;
    } else {
      if (node.anchor) sizes.set(node.anchor, undefined);
      // A long string counts as several values, because every alias repeats it.
      values += isScalar(node) ? Math.ceil((node.source?.length || 1) / 200) : 1;
      for (const item of isCollection(node) ? node.items : []) {
        const excess = walk(item, depth + 1);
        if (excess) return excess;
      }
      if (node.anchor) sizes.set(node.anchor, values - before);
    }
    return values > MAX_VALUES
      ? at(node, "it holds more than 100,000 values, with its aliases written out")
      : undefined;
  }
  return walk(document.contents, 0);
}
