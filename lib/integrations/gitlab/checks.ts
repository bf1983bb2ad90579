import type { CheckResults, CommitCheck } from "#machine/git/forge-data.ts";
import type { GitLab } from "./client.ts";

const RUNNING = [
  "created",
  "waiting_for_resource",
  "waiting_for_callback",
  "preparing",
  "pending",
  "running",
  "scheduled",
  "canceling",
];

function outcomeOf(state: string, mayFail: boolean): CommitCheck["outcome"] {
  if (RUNNING.includes(state)) return "running";
  // A job that may fail, as a manual one may by default, does not hold a merge back.
  if (state === "success" || state === "skipped" || mayFail) return "passed";
  return state === "failed" ? "failed" : "undecided";
}

/** Returns the merge commit that a merged results pipeline has tested in place of this head, if there is one. */
async function findTestedMerge({ api, project }: GitLab, commit: string, pull: number): Promise<string | undefined> {
  const pipeline = (await api.MergeRequests.show(project, pull)).head_pipeline;
  if (!pipeline || pipeline.sha === commit || !pipeline.ref.endsWith("/merge")) return undefined;
  return (await api.Commits.show(project, pipeline.sha)).parent_ids?.includes(commit) ? pipeline.sha : undefined;
}

/** A commit's statuses are its pipelines' jobs, and what other services have reported. */
export async function readChecks(gitlab: GitLab, ref: string, pull?: number): Promise<CheckResults> {
  const { api, project } = gitlab;
  const commit = /^[0-9a-f]{40,64}$/.test(ref) ? ref : (await api.Commits.show(project, ref)).id;
  const merge = pull ? await findTestedMerge(gitlab, commit, pull) : undefined;
  const statuses = await api.Commits.allStatuses(project, commit);
  if (merge) statuses.push(...(await api.Commits.allStatuses(project, merge)));
  // A commit can have several pipelines, and the newest job of each name counts.
  const latest = new Map(statuses.toSorted((a, b) => a.id - b.id).map((status) => [status.name, status]));
  const checks = [...latest.values()].map(({ id, name, status, allow_failure, description, target_url }) => ({
    name,
    state: status,
    outcome: outcomeOf(status, allow_failure),
    details: [description, target_url].filter(Boolean).join("\n"),
    log: !target_url || target_url.endsWith(`/jobs/${id}`) ? String(id) : undefined,
  }));
  return { checks, hasMore: false };
}

export async function readLog({ api, project }: GitLab, { log }: CommitCheck): Promise<string> {
  return (await api.Jobs.showLog(project, Number(log))).replace(/section_(start|end):\d+:\S*\r/g, "");
}
