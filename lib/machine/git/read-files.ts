import { LRUCache } from "lru-cache";
import { decodeText } from "#core/encoding.ts";
import { AppError, isAppError } from "#core/errors.ts";
import { git } from "./git.ts";
import type { Mirror } from "./mirror.ts";

const MAX_CACHED_CHARACTERS = 8_000_000;
/** A huge file takes little room in git, and would otherwise fill the server's memory. */
const MAX_MIB = 32;

const requestFor = ({ head }: Mirror, paths: readonly string[]): string =>
  paths.map((path) => `${head}:${path}\n`).join("");

async function read(mirror: Mirror, paths: readonly string[]): Promise<Map<string, string>> {
  const [{ folder }, input] = [mirror, requestFor(mirror, paths)];
  const args = ["cat-file", "--batch=%(objecttype) %(objectsize)", "--follow-symlinks"];
  const output = await git(folder, args, { input, maxBytes: MAX_MIB * 2 ** 20 }).catch((error) => {
    if (!isAppError(error) || error.code !== "too_large") throw error;
    const named = `${paths.slice(0, 5).join(", ")}${paths.length > 5 ? " and others" : ""}`;
    throw new AppError("too_large", `These files of the repo come to more than ${MAX_MIB} MiB: ${named}.`);
  });
  const files = new Map<string, string>();
  let offset = 0;
  for (const path of paths) {
    const start = output.indexOf("\n", offset) + 1;
    const [, type, size] = /^(\w+) (\d+)\n$/.exec(output.toString("utf8", offset, start)) ?? [];
    offset = size ? start + Number(size) + 1 : start;
    if (type === "blob") files.set(path, decodeText(output.subarray(start, offset - 1)));
  }
  return files;
}

/** Runs that start together share one read. */
const cache = new LRUCache<string, Map<string, string>, Parameters<typeof read>>({
  max: 200,
  maxSize: MAX_CACHED_CHARACTERS,
  sizeCalculation: (files) => [...files.values()].reduce((sum, text) => sum + text.length, 1),
  fetchMethod: (_request, _stale, { context }) => read(...context),
  ignoreFetchAbort: true,
});

/** Returns the content of each path that exists on the default branch. Links are followed only within the repo. */
export function readFiles(mirror: Mirror, paths: readonly string[]): Promise<Map<string, string>> {
  return cache.forceFetch(requestFor(mirror, paths), { context: [mirror, paths] });
}
