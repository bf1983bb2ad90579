import type { CommitCheck } from "#machine/git/forge.ts";
import { type GitHub, PAGE } from "./client.ts";

const ACTIONS = "github-actions";

/** A check run or a commit status, which are GitHub's two ways to report a check. */
interface GitHubCheck extends CommitCheck {
  details: string;
  /** The job id for downloading logs. Only GitHub Actions checks have one. */
  job?: number;
}

function outcomeOf(state: string): GitHubCheck["outcome"] {
  if (["success", "neutral", "skipped"].includes(state)) return "passed";
  if (["failure", "error", "timed_out", "startup_failure"].includes(state)) return "failed";
  return ["queued", "in_progress", "pending", "requested"].includes(state) ? "running" : "undecided";
}

function checkOf(name: string, state: string, details: unknown[], job?: number): GitHubCheck {
  return { name, state, outcome: outcomeOf(state), details: details.filter(Boolean).join("\n"), job };
}

/** Lists workflows that have a check suite but no check run, because they are queued, need approval or are invalid. */
async function unstartedWorkflows({ rest, paginate, at }: GitHub, ref: string): Promise<GitHubCheck[]> {
  return (await paginate(rest.checks.listSuitesForRef, { ...at, ref, ...PAGE }))
    .filter(({ app, latest_check_runs_count: runs }) => app?.slug === ACTIONS && runs === 0)
    .map(({ conclusion, status }) =>
      checkOf("GitHub Actions workflow", conclusion ?? status ?? "queued", ["It has started no job."]),
    );
}

/** Returns the latest result of each check on a commit. */
export async function listCommitChecks(github: GitHub, ref: string): Promise<GitHubCheck[]> {
  const { rest, paginate, at } = github;
  // Fetch these first, so that a workflow that starts in the meantime is not missed.
  const unstarted = await unstartedWorkflows(github, ref);
  const query = { ...at, ref, ...PAGE };
  const checks = (await paginate(rest.checks.listForRef, query)).map(({ name, conclusion, status, output, ...run }) => {
    const job = run.app?.slug === ACTIONS ? Number(run.id) : undefined;
    return checkOf(name, conclusion ?? status, [output.title, output.summary, output.text, run.details_url], job);
  });
  // Paginate by hand, because Octokit's paginator does not unwrap this response.
  for (let page = 1, more = true; more; page++) {
    const { data, headers } = await rest.repos.getCombinedStatusForRef({ ...query, page });
    checks.push(
      ...data.statuses.map((status) => checkOf(status.context, status.state, [status.description, status.target_url])),
    );
    more = headers.link?.includes('rel="next"') ?? false;
  }
  return [...checks, ...unstarted];
}

/**
 * Whether more checks are expected. A job that depends on another has no check run until that job ends, so only its
 * suite shows that more is coming.
 */
export async function expectsMoreChecks({ rest, paginate, at }: GitHub, ref: string): Promise<boolean> {
  const suites = await paginate(rest.checks.listSuitesForRef, { ...at, ref, ...PAGE });
  // Ignore suites with no runs: every App that could run checks gets one, and it stays queued forever if unused.
  return suites.some(({ status, latest_check_runs_count: runs }) => runs > 0 && outcomeOf(status ?? "") === "running");
}
