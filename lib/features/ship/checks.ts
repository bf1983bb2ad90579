import { type AppError, isAppError } from "#core/errors.ts";
import { toAppError } from "#core/http.ts";
import type { Services } from "#core/services.ts";
import type { CheckResults, CommitCheck } from "#machine/git/forge.ts";
import { getRepo } from "#machine/git/repos.ts";

/** How long a forge gets to start a commit's first check, and how long all the checks get to finish. */
const START_MS = 20_000;
const TIMEOUT_MS = 30 * 60_000;
const MAX_NAMES = 20;

/** The next action: poll again later, fix the failed checks, or finish with this message. */
export type ChecksDecision = { waitMs: number } | { failed: string } | { said: string };

function formatNames(checks: CommitCheck[]): string {
  const names = checks.slice(0, MAX_NAMES).map(({ name, state }) => `${name} (${state.replaceAll("_", " ")})`);
  return [...names, ...(checks.length > MAX_NAMES ? [`${checks.length - MAX_NAMES} more`] : [])].join(", ");
}

/** Decides what to do about a commit's checks, `ageMs` after the commit appeared on a pull request. */
export function decideOnChecks(results: CheckResults | AppError, ageMs: number): ChecksDecision {
  // Back off over time, because forges discourage polling.
  const wait = { waitMs: Math.min(Math.max(ageMs / 5, 1000), 60_000) };
  const canWait = ageMs < TIMEOUT_MS;
  if (isAppError(results)) {
    const isTransient = results.code === "unavailable" || results.code === "rate_limited";
    return isTransient && canWait ? wait : { said: `Its checks could not be read. ${results.message}` };
  }
  const { checks, hasMore, caveat } = results;
  const say = (text: string): ChecksDecision => ({ said: caveat ? `${text} ${caveat}` : text });
  if (checks.length === 0) return ageMs < START_MS ? wait : say("It has no checks.");
  // Wait for every check to finish, so that one round can fix all the failures.
  if (canWait && (hasMore || checks.some(({ outcome }) => outcome === "running"))) return wait;
  const failed = checks.filter(({ outcome }) => outcome === "failed");
  if (failed.length > 0) return { failed: formatNames(failed) };
  const open = checks.filter(({ outcome }) => outcome !== "passed");
  if (open.length > 0) return say(`These checks have no result: ${formatNames(open)}.`);
  return say(hasMore ? "Some of its checks have not started." : "Its checks passed.");
}

export async function pollChecks(
  services: Services,
  repo: string,
  head: string,
  since: number,
): Promise<ChecksDecision> {
  const connecting = services.forge.connect(await getRepo(services, repo));
  const results = await connecting.then((remote) => remote.readChecks(head)).catch(toAppError);
  return decideOnChecks(results, Date.now() - since);
}
