import { type AppError, isAppError } from "#core/errors.ts";
import { toAppError } from "#core/http.ts";
import type { Services } from "#core/services.ts";
import { type CommitCheck, expectsMoreChecks, listCommitChecks } from "#integrations/github/checks.ts";
import { connect } from "#integrations/github/client.ts";
import { getRepo } from "#machine/git/repos.ts";

/** How long GitHub gets to start a commit's first check, and how long all the checks get to finish. */
const START_MS = 20_000;
const TIMEOUT_MS = 30 * 60_000;
const MAX_NAMES = 20;

interface CheckResults {
  checks: CommitCheck[];
  hasMore: boolean;
}

/** The next action: poll again later, fix the failed checks, or finish with this message. */
export type ChecksDecision = { waitMs: number } | { failed: string } | { said: string };

function formatNames(checks: CommitCheck[]): string {
  const names = checks.slice(0, MAX_NAMES).map(({ name, state }) => `${name} (${state.replaceAll("_", " ")})`);
  return [...names, ...(checks.length > MAX_NAMES ? [`${checks.length - MAX_NAMES} more`] : [])].join(", ");
}

/** Decides what to do about a commit's checks, `ageMs` after the commit appeared on a pull request. */
export function decideOnChecks(results: CheckResults | AppError, ageMs: number): ChecksDecision {
  // Back off over time, because GitHub discourages polling.
  const wait = { waitMs: Math.min(Math.max(ageMs / 5, 1000), 60_000) };
  const canWait = ageMs < TIMEOUT_MS;
  if (isAppError(results)) {
    const isTransient = results.code === "unavailable" || results.code === "rate_limited";
    return isTransient && canWait ? wait : { said: `Its checks could not be read. ${results.message}` };
  }
  const { checks, hasMore } = results;
  if (checks.length === 0) return ageMs < START_MS ? wait : { said: "It has no checks." };
  // Wait for every check to finish, so that one round can fix all the failures.
  if (canWait && (hasMore || checks.some(({ outcome }) => outcome === "running"))) return wait;
  const failed = checks.filter(({ outcome }) => outcome === "failed");
  if (failed.length > 0) return { failed: formatNames(failed) };
  const open = checks.filter(({ outcome }) => outcome !== "passed");
  if (open.length > 0) return { said: `These checks have no result: ${formatNames(open)}.` };
  return { said: hasMore ? "Some of its checks have not started." : "Its checks passed." };
}

export async function pollChecks(
  services: Services,
  repo: string,
  head: string,
  since: number,
): Promise<ChecksDecision> {
  const remote = await getRepo(services, repo);
  async function fetchChecks(): Promise<CheckResults> {
    const github = await connect(services.config.current, remote);
    // The order matters: a job that starts between these two requests is seen by one of them.
    return { hasMore: await expectsMoreChecks(github, head), checks: await listCommitChecks(github, head) };
  }
  return decideOnChecks(await fetchChecks().catch(toAppError), Date.now() - since);
}
