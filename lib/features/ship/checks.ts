import { type AppError, isAppError } from "#core/errors.ts";
import { toAppError } from "#core/http.ts";
import type { Services } from "#core/services.ts";
import { storeReceipt } from "#features/forges/receipts.ts";
import { openRepo } from "#features/forges/repos.ts";
import { CHECKS_TIMEOUT_MS, checkKey, failedChecks, formatNames, stateOfChecks } from "#features/pulls/checks.ts";
import { endDraftIfPassed } from "#features/pulls/draft.ts";
import type { CheckResults } from "#machine/git/forge-data.ts";
import { getRepo } from "#machine/git/repos.ts";

/** How long a runner gets to take a commit's first job. A new Gitea has no runner, so its jobs would wait for ever. */
const RUNNER_TIMEOUT_MS = 2 * 60_000;

export interface Wait {
  waitMs: number;
  needsRunner?: boolean;
}

/** The next action: poll again later, fix the failed checks, or finish with this message. */
export type ChecksDecision = Wait | { failed: string } | { said: string };

/** Decides what to do about a commit's checks, `ageMs` after the commit appeared on a pull request. */
export function decideOnChecks(results: CheckResults | AppError, ageMs: number): ChecksDecision {
  // Back off over time, because forges discourage polling.
  const wait = { waitMs: Math.min(Math.max(ageMs / 5, 1000), 60_000) };
  if (isAppError(results)) {
    const isTransient = results.code === "unavailable" || results.code === "rate_limited";
    return isTransient && ageMs < CHECKS_TIMEOUT_MS
      ? wait
      : { said: `Its checks could not be read. ${results.message}` };
  }
  const say = (text: string): ChecksDecision => ({ said: results.caveat ? `${text} ${results.caveat}` : text });
  if (results.checks.length > 0 && results.checks.every(({ isQueued }) => isQueued))
    return ageMs < RUNNER_TIMEOUT_MS
      ? { ...wait, needsRunner: true }
      : say(
          "It is still a draft, because no runner has taken its checks. If the forge has none, add one or turn off the repo's Actions.",
        );
  const open = results.checks.filter(({ outcome }) => outcome !== "passed");
  switch (stateOfChecks(results, ageMs)) {
    case "running":
      return wait;
    case "none":
      return say("The forge ran no checks on it.");
    case "failed":
      return { failed: formatNames(failedChecks(results)) };
    case "passed":
      return say("Its checks passed.");
    case "unknown":
      return say(
        open.length > 0 ? `These checks have no result: ${formatNames(open)}.` : "Some of its checks have not started.",
      );
  }
}

/** Reads the checks of a pull request whose head has passed review, and ends its draft if they pass too. */
export async function pollChecks(
  services: Services,
  where: { repo: string; number: number },
  head: string,
  since: number,
): Promise<ChecksDecision> {
  const { db } = services;
  const { repo, number } = where;
  const age = Date.now() - since;
  async function read(): Promise<CheckResults> {
    const [row] = await db.pullRequest.updateManyAndReturn({ where, data: { approvedHead: head } });
    const opened = await openRepo(services, await getRepo(services, repo));
    const { remote } = opened;
    const results = await remote.readChecks(head, number);
    const checks = stateOfChecks(results, age);
    if (checks === "running") return results;
    // These failures are `ship`'s to fix or report, so following must not start another round for them.
    const keys = failedChecks(results).map((check) => checkKey(opened, number, head, check));
    await storeReceipt(db, { repo, place: { number, isPull: true }, keys });
    if (row) await endDraftIfPassed(db, remote, { ...row, checks }, await remote.getPull(number));
    return results;
  }
  return decideOnChecks(await read().catch(toAppError), age);
}
