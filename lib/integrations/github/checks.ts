import { type GitHub, PAGE } from "./client.ts";

const ACTIONS = "github-actions";

/** A check run or a commit status, which are GitHub's two ways to say the same thing. */
export interface CommitCheck {
  name: string;
  /** GitHub's own word for where it stands. */
  state: string;
  /** `undecided` has ended with no result, or waits for a person. */
  outcome: "passed" | "failed" | "running" | "undecided";
  details: string;
  /** Only GitHub's own runner keeps its logs there, under the check's id. */
  job?: number;
}

function outcomeOf(state: string): CommitCheck["outcome"] {
  if (["success", "neutral", "skipped"].includes(state)) return "passed";
  if (["failure", "error", "timed_out", "startup_failure"].includes(state)) return "failed";
  return ["queued", "in_progress", "pending", "requested"].includes(state) ? "running" : "undecided";
}

function checkOf(name: string, state: string, details: unknown[], job?: number): CommitCheck {
  return { name, state, outcome: outcomeOf(state), details: details.filter(Boolean).join("\n"), job };
}

/** A workflow that is held back, awaits approval or cannot be read has a suite, and no check run yet. */
async function unstartedWorkflows({ rest, paginate, at }: GitHub, ref: string): Promise<CommitCheck[]> {
  return (await paginate(rest.checks.listSuitesForRef, { ...at, ref, ...PAGE }))
    .filter(({ app, latest_check_runs_count: runs }) => app?.slug === ACTIONS && runs === 0)
    .map(({ conclusion, status }) =>
      checkOf("GitHub Actions workflow", conclusion ?? status ?? "queued", ["It has started no job."]),
    );
}

/** The newest result of each check on a commit. */
export async function checksOf(github: GitHub, ref: string): Promise<CommitCheck[]> {
  const { rest, paginate, at } = github;
  // Asked first, so that a workflow that starts meanwhile is not missed.
  const unstarted = await unstartedWorkflows(github, ref);
  const query = { ...at, ref, ...PAGE };
  const checks = (await paginate(rest.checks.listForRef, query)).map(({ name, conclusion, status, output, ...run }) => {
    const job = run.app?.slug === ACTIONS ? Number(run.id) : undefined;
    return checkOf(name, conclusion ?? status, [output.title, output.summary, output.text, run.details_url], job);
  });
  // Octokit's pager does not unwrap this answer, as it does the others that have a count.
  for (let page = 1, more = true; more; page++) {
    const { data, headers } = await rest.repos.getCombinedStatusForRef({ ...query, page });
    checks.push(...data.statuses.map((one) => checkOf(one.context, one.state, [one.description, one.target_url])));
    more = headers.link?.includes('rel="next"') ?? false;
  }
  return [...checks, ...unstarted];
}

/** A job that needs another has no check until that one ends, and meanwhile only its suite shows that there is more. */
export async function hasChecksToCome({ rest, paginate, at }: GitHub, ref: string): Promise<boolean> {
  const suites = await paginate(rest.checks.listSuitesForRef, { ...at, ref, ...PAGE });
  // Every App that could check gets a suite, which stays queued for ever if it does not.
  return suites.some(({ status, latest_check_runs_count: runs }) => runs > 0 && outcomeOf(status ?? "") === "running");
}
