import { readTail, unless } from "#features/forges/adapter.ts";
import type { CheckResults, CommitCheck } from "#machine/git/forge-data.ts";
import { type GitHub, PAGE } from "./client.ts";

const ACTIONS = "github-actions";
const UNSTARTED = "It has started no job.";
const ONLY_ACTIONS =
  "The credential may not read check runs, so only GitHub Actions and commit statuses were read, not other apps' checks.";

/** A check run or a commit status, which are GitHub's two ways to report a check. */
interface GitHubCheck extends CommitCheck {
  /** The check suite of a GitHub Actions check. Each run of a workflow has its own. */
  suite?: number;
}

export interface GitHubChecks extends CheckResults {
  checks: GitHubCheck[];
}

type WorkflowRun = Awaited<ReturnType<GitHub["rest"]["actions"]["getWorkflowRun"]>>["data"];

function outcomeOf(state: string): GitHubCheck["outcome"] {
  if (["success", "neutral", "skipped"].includes(state)) return "passed";
  if (["failure", "error", "timed_out", "startup_failure"].includes(state)) return "failed";
  return ["queued", "in_progress", "pending", "requested"].includes(state) ? "running" : "undecided";
}

function checkOf(
  name: string,
  state: string,
  details: unknown[],
  ids?: Pick<GitHubCheck, "log" | "suite">,
): GitHubCheck {
  return { name, state, outcome: outcomeOf(state), details: details.filter(Boolean).join("\n"), ...ids };
}

const isRunning = ({ status }: { status: string | null }): boolean => outcomeOf(status ?? "") === "running";

/** Returns the latest status for each context, and the commit that the ref names. */
async function readStatuses({ rest, at }: GitHub, ref: string): Promise<{ commit: string; statuses: GitHubCheck[] }> {
  const statuses: GitHubCheck[] = [];
  // Paginate by hand, because Octokit's paginator does not unwrap this response.
  for (let page = 1; ; page++) {
    const { data, headers } = await rest.repos.getCombinedStatusForRef({ ...at, ref, ...PAGE, page });
    statuses.push(
      ...data.statuses.map((status) => checkOf(status.context, status.state, [status.description, status.target_url])),
    );
    if (!headers.link?.includes('rel="next"')) return { commit: data.sha, statuses };
  }
}

function listWorkflowRuns({ rest, paginate, at }: GitHub, commit: string): Promise<WorkflowRun[]> {
  return paginate(rest.actions.listWorkflowRunsForRepo, { ...at, head_sha: commit, ...PAGE });
}

/**
 * Drops what a later run of the same workflow has replaced. GitHub keeps both runs on the commit when, for example, a
 * pull request is edited or reopened. Jobs of different workflows can share a name, so a name alone proves nothing.
 */
function withoutReplaced(checks: GitHubCheck[], runs: WorkflowRun[]): GitHubCheck[] {
  const runOf = new Map(runs.map((run) => [run.check_suite_id, run]));
  return checks.filter((check) => {
    const run = check.suite === undefined ? undefined : runOf.get(check.suite);
    if (!run) return true;
    const laterSuites = runs
      .filter(({ id, workflow_id, event }) => id > run.id && workflow_id === run.workflow_id && event === run.event)
      .map(({ check_suite_id }) => check_suite_id);
    // A job that was skipped the second time has not passed.
    const later = checks.filter(({ suite, state }) => laterSuites.includes(suite) && state !== "skipped");
    const hasOwnResult = check.log !== undefined && check.outcome !== "undecided";
    return !later.some(({ name }) => !hasOwnResult || name === check.name);
  });
}

async function readCheckRuns(github: GitHub, commit: string): Promise<GitHubChecks> {
  const { rest, paginate, at } = github;
  const query = { ...at, ref: commit, ...PAGE };
  // Fetch the suites first, so that a job that starts in the meantime is not missed.
  const suites = await paginate(rest.checks.listSuitesForRef, query);
  const started = (await paginate(rest.checks.listForRef, query)).map(
    ({ name, conclusion, status, output, ...run }) => {
      const ids = run.app?.slug === ACTIONS ? { log: String(run.id), suite: Number(run.check_suite?.id) } : undefined;
      return checkOf(name, conclusion ?? status, [output.title, output.summary, output.text, run.details_url], ids);
    },
  );
  // A workflow has a suite but no check run while it is queued, needs approval or is invalid.
  const unstarted = suites
    .filter(({ app, latest_check_runs_count: runs }) => app?.slug === ACTIONS && runs === 0)
    .map(({ id, conclusion, status }) =>
      checkOf("GitHub Actions workflow", conclusion ?? status ?? "queued", [UNSTARTED], { suite: Number(id) }),
    );
  const checks = [...started, ...unstarted];
  const mayBeReplaced = checks.some(({ suite, outcome }) => suite && outcome !== "passed" && outcome !== "running");
  const runs = mayBeReplaced ? await unless(["forbidden"], listWorkflowRuns(github, commit)) : undefined;
  return {
    checks: withoutReplaced(checks, runs ?? []),
    // A job that depends on another has no check run until that job ends, so only its suite shows that more is coming.
    // Ignore suites with no runs: every App that could run checks gets one, and it stays queued forever if unused.
    hasMore: suites.some((suite) => suite.latest_check_runs_count > 0 && isRunning(suite)),
  };
}

/** Reads the same jobs through the Actions API, because a fine-grained token cannot be given the Checks permission. */
async function readActionsJobs(github: GitHub, commit: string): Promise<GitHubChecks> {
  const { rest, paginate, at } = github;
  const runs = await listWorkflowRuns(github, commit);
  const checks: GitHubCheck[] = [];
  for (const run of runs) {
    const suite = run.check_suite_id;
    const jobs = await paginate(rest.actions.listJobsForWorkflowRun, { ...at, run_id: run.id, ...PAGE });
    for (const { id, name, conclusion, status, html_url } of jobs)
      checks.push(checkOf(name, conclusion ?? status, [html_url], { log: String(id), suite }));
    if (jobs.length === 0)
      checks.push(checkOf("GitHub Actions workflow", run.conclusion ?? run.status ?? "queued", [UNSTARTED], { suite }));
  }
  return { checks: withoutReplaced(checks, runs), hasMore: runs.some(isRunning), caveat: ONLY_ACTIONS };
}

/** Returns the latest result of each check on a commit. */
export async function readCommitChecks(github: GitHub, ref: string): Promise<GitHubChecks> {
  const { commit, statuses } = await readStatuses(github, ref);
  const results =
    (await unless(["forbidden"], readCheckRuns(github, commit))) ?? (await readActionsJobs(github, commit));
  return { ...results, checks: [...results.checks, ...statuses] };
}

/** Returns the end of a job's log, up to its last error. Anything after that is the runner's cleanup. */
export async function readJobLog({ rest, at }: GitHub, job_id: number): Promise<string> {
  const request = { parseSuccessResponseBody: false };
  const { data } = await rest.actions.downloadJobLogsForWorkflowRun({ ...at, job_id, request });
  const tail = await readTail(data as ReadableStream);
  const error = [...tail.matchAll(/##\[error\].*/g)].at(-1);
  return tail.slice(0, error && error.index + error[0].length);
}
