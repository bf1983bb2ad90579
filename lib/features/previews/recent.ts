// A dev server's page can make hundreds of requests at once, and checking each one's access takes several queries. So a
// visitor's way to a sandbox is remembered for a second, and forgotten as soon as anyone's access changes.
import { LRUCache } from "lru-cache";
import { memoize } from "#core/memoize.ts";
import { ACCESS_CHANGED } from "#platform/access/changes.ts";
import { type Bus, GAP } from "#platform/db/bus.ts";
import type { PreviewSandbox } from "./sandboxes.ts";

const REMEMBER_MS = 1000;

type Visits = LRUCache<string, PreviewSandbox>;

const holderOf = memoize((bus: Bus) => {
  const holder: { visits?: Visits } = {};
  for (const topic of [ACCESS_CHANGED, GAP]) bus.subscribe(topic, () => delete holder.visits);
  return holder;
});

/** Call this before checking access, so that a change during the check discards its result too. */
export function recentVisits(bus: Bus): Visits {
  const holder = holderOf(bus);
  holder.visits ??= new LRUCache({ max: 1000, ttl: REMEMBER_MS, ttlAutopurge: true });
  return holder.visits;
}
