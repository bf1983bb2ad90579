import { LRUCache } from "lru-cache";

/**
 * How long after an issue's time of change it may change again without that time moving. Times are in whole seconds, and
 * GitLab moves one for a comment at most once a minute.
 */
export const OVERLAP_MS = 90_000;

const seen = new LRUCache<string, { changedAt: number; firstSeenAt: number; isRead: boolean }>({ max: 10_000 });

/** Calls `read`, unless this version has been read for good. `read` returns false if it left something for later. */
export async function unlessUnchanged(key: string, changed: Date, read: () => Promise<boolean>): Promise<void> {
  const known = seen.get(key);
  const entry =
    known?.changedAt === changed.getTime()
      ? known
      : { changedAt: changed.getTime(), firstSeenAt: Date.now(), isRead: false };
  seen.set(key, entry);
  if (entry.isRead) return;
  const isFinal = Date.now() - entry.firstSeenAt >= OVERLAP_MS;
  entry.isRead = (await read()) && isFinal;
}
