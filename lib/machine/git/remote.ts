// Lists and fetches from a mirror's remote. Nothing here changes a ref or holds a lock, so a remote that hangs delays
// only the callers that are waiting for it.

import { hash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { unlessAborted } from "#core/abort.ts";
import { git } from "./git.ts";

/** A healthy remote lists its refs in seconds. */
const LISTING_TIMEOUT_MS = 60_000;
/** How long a listing waits for the previous one, so that runs that start together share listings. */
const LISTING_PATIENCE_MS = 500;
/** git reports progress every second. After this much silence, others stop waiting for a fetch and start their own. */
const STALLED_MS = 3000;

export interface Remote {
  /** The mirror's folder. */
  folder: string;
  url: string;
  env: Record<string, string>;
}

export interface RefListing {
  /** Commits and tags by full ref name. */
  refs: Map<string, string>;
  /** The branch that HEAD names, unless it is detached. */
  headBranch?: string;
  /** When the listing was requested, from `performance.now()`. */
  askedAt: number;
}

export async function listRefs(
  { folder, url, env }: Remote,
  patterns: string[],
  signal?: AbortSignal,
): Promise<RefListing> {
  const askedAt = performance.now();
  const options = { env, signal, timeoutMs: LISTING_TIMEOUT_MS };
  const output = String(await git(folder, ["ls-remote", "--symref", "--", url, ...patterns], options));
  // git matches a pattern against the end of a name, so it can list refs that were not asked for.
  const isWanted = (ref: string): boolean =>
    patterns.some((pattern) => (pattern.endsWith("*") ? ref.startsWith(pattern.slice(0, -1)) : ref === pattern));
  const refs = [...output.matchAll(/^([0-9a-f]+)\t(refs\/[^^\n]+)$/gm)].map(
    ([, id = "", ref = ""]) => [ref, id] as const,
  );
  return {
    refs: new Map(refs.filter(([ref]) => isWanted(ref))),
    headBranch: /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(output)?.[1],
    askedAt,
  };
}

interface SharedListing {
  result: Promise<RefListing>;
  hasBegun: boolean;
  waiters: number;
  unwanted: AbortController;
}

const listings = new Map<string, SharedListing>();

function queueListing(key: string, remote: Remote, patterns: string[]): SharedListing {
  const before = listings.get(key)?.result.catch(() => {});
  const unwanted = new AbortController();
  const result = Promise.race([before, sleep(LISTING_PATIENCE_MS, undefined, { ref: false })]).then(() => {
    shared.hasBegun = true;
    return listRefs(remote, patterns, unwanted.signal);
  });
  const shared: SharedListing = { result, hasBegun: false, waiters: 0, unwanted };
  listings.set(key, shared);
  return shared;
}

/**
 * Like `listRefs`, but callers with the same remote, credentials and patterns share a listing that has not started yet.
 */
export async function listRefsShared(remote: Remote, patterns: string[], signal?: AbortSignal): Promise<RefListing> {
  const key = JSON.stringify([remote, patterns]);
  const newest = listings.get(key);
  const shared = newest && !newest.hasBegun ? newest : queueListing(key, remote, patterns);
  shared.waiters++;
  try {
    return await unlessAborted(shared.result, signal);
  } finally {
    if (--shared.waiters === 0) {
      shared.unwanted.abort();
      if (listings.get(key) === shared) listings.delete(key);
    }
  }
}

/** The fetches that are making progress. Each resolves with whether it finished. */
const fetches = new Map<string, Promise<boolean>>();

/** Fetches these objects and their history into the mirror. */
export async function fetchObjects({ folder, url, env }: Remote, ids: string[], signal?: AbortSignal): Promise<void> {
  if (ids.length === 0) return;
  const input = `${[...new Set(ids)].join("\n")}\n`;
  const key = hash("sha256", folder + input);
  for (let other = fetches.get(key); other; other = fetches.get(key)) if (await unlessAborted(other, signal)) return;

  const { promise, resolve } = Promise.withResolvers<boolean>();
  fetches.set(key, promise);
  function release(finished: boolean): void {
    if (fetches.get(key) === promise) fetches.delete(key);
    resolve(finished);
  }
  const stalled = setTimeout(release, STALLED_MS, false);
  const flags = ["--progress", "--no-tags", "--no-auto-gc", "--no-write-fetch-head", "--update-shallow", "--stdin"];
  try {
    await git(folder, ["fetch", ...flags, "--", url], { env, input, signal, onProgress: () => stalled.refresh() });
    release(true);
  } finally {
    clearTimeout(stalled);
    release(false);
  }
}
