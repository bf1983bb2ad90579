// A run cannot call its model until its repo has been fetched. So the fetch begins while the run is still being stored.
import type { Services } from "#core/services.ts";
import { type Mirror, refreshMirror } from "./mirror.ts";
import { getRepo } from "./repos.ts";

/** A run that has not begun here by then is queued or on another node. It will fetch for itself, and see newer commits. */
const KEEP_MS = 500;

const earlyFetches = new Map<string, { mirror: Promise<Mirror>; unwanted: AbortController }>();
const keyOf = (runId: string, repo: string): string => `${runId} ${repo}`;

async function fetchRepo(services: Services, repo: string, signal: AbortSignal): Promise<Mirror> {
  return refreshMirror(services, await getRepo(services, repo), signal);
}

/** Starts to fetch a repo for a run that is about to be queued. Nothing waits for it, so a transaction may call this. */
export function fetchEarly(services: Services, runId: string, repo: string): void {
  const key = keyOf(runId, repo);
  const unwanted = new AbortController();
  const mirror = fetchRepo(services, repo, unwanted.signal);
  // The run reports a failure when it takes the result.
  mirror.catch(() => {});
  earlyFetches.set(key, { mirror, unwanted });
  // A fetch that no run takes is left to finish, because a killed one would leave a partial pack in the mirror.
  setTimeout(() => earlyFetches.delete(key), KEEP_MS).unref();
}

/** Fetches a repo for a run, or takes over the fetch that was started for it. */
export function fetchForRun(
  services: Services,
  run: { id: string; signal: AbortSignal },
  repo: string,
): Promise<Mirror> {
  const key = keyOf(run.id, repo);
  const early = earlyFetches.get(key);
  if (!early || run.signal.aborted) return fetchRepo(services, repo, run.signal);
  earlyFetches.delete(key);
  run.signal.addEventListener("abort", () => early.unwanted.abort(run.signal.reason));
  return early.mirror;
}
