import { posix } from "node:path";
import { LRUCache } from "lru-cache";
import { git } from "./git.ts";
import type { Mirror } from "./mirror.ts";

const MAX_LINKS = 40;
const cache = new LRUCache<string, string>({ max: 1000 });

/** Returns the first link on the way to a path, with its target. */
async function firstLink(
  { folder, head }: Mirror,
  path: string,
): Promise<{ link: string; target: string } | undefined> {
  const parts = path.split("/");
  const prefixes = parts.map((_, index) => parts.slice(0, index + 1).join("/"));
  const listing = String(await git(folder, ["--literal-pathspecs", "ls-tree", "-z", head, "--", ...prefixes]));
  for (const row of listing.split("\0")) {
    const [, blob, link = ""] = /^120000 blob (\w+)\t(.+)$/s.exec(row) ?? [];
    if (blob && prefixes.includes(link)) return { link, target: String(await git(folder, ["cat-file", "blob", blob])) };
  }
  return undefined;
}

/** Returns where a path that `readFiles` found really is on the default branch, once its links are followed. */
export async function realPath(mirror: Mirror, path: string): Promise<string> {
  const key = `${mirror.head}:${path}`;
  const known = cache.get(key);
  if (known) return known;
  let real = path;
  for (let links = 0; links < MAX_LINKS; links++) {
    const found = await firstLink(mirror, real);
    if (!found) break;
    real = posix.join(posix.dirname(found.link), found.target, real.slice(found.link.length));
  }
  cache.set(key, real);
  return real;
}
