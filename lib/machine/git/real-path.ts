import { LRUCache } from "lru-cache";
import { git } from "./git.ts";
import type { Mirror } from "./mirror.ts";

const MAX_LINKS = 40;
const cache = new LRUCache<string, string>({ max: 1000 });

/** Returns where a path points, if it is a link. */
async function linkTarget({ folder, head }: Mirror, path: string): Promise<string | undefined> {
  const listing = String(await git(folder, ["--literal-pathspecs", "ls-tree", "-z", head, "--", path]));
  const blob = /^120000 blob (\w+)\t/.exec(listing)?.[1];
  return blob && String(await git(folder, ["cat-file", "blob", blob]));
}

/** Returns where a path that `readFiles` found really is on the default branch, once its links are followed. */
export async function realPath(mirror: Mirror, path: string): Promise<string> {
  const key = `${mirror.head}:${path}`;
  const known = cache.get(key);
  if (known) return known;
  // Each part is resolved in turn, because `..` after a link leaves the link's target and not its folder.
  const resolved: string[] = [];
  const rest = path.split("/");
  let links = 0;
  for (let part = rest.shift(); part !== undefined; part = rest.shift()) {
    if (part === "..") resolved.pop();
    else if (part && part !== ".") {
      const target = await linkTarget(mirror, [...resolved, part].join("/"));
      if (target && ++links <= MAX_LINKS) rest.unshift(...target.split("/"));
      else resolved.push(part);
    }
  }
  const real = resolved.join("/");
  cache.set(key, real);
  return real;
}
