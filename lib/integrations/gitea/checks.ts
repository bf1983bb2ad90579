import { AppError } from "#core/errors.ts";
import { readTail } from "#features/forges/adapter.ts";
import type { CheckResults, CommitCheck } from "#machine/git/forge-data.ts";
import { type Gitea, readAll } from "./client.ts";

const OUTCOMES: Record<string, CommitCheck["outcome"]> = {
  success: "passed",
  skipped: "passed",
  pending: "running",
  failure: "failed",
  error: "failed",
};

/** The page of a job of Gitea Actions. Its numbers are not the ids that the API takes. */
const JOB_PAGE = /\/actions\/runs\/\d+\/jobs\/\d+$/;

/** How Gitea describes a job that no runner has taken, and one that waits for another job. */
const QUEUED = /^(Waiting to run|Blocked by required conditions)$/;

export async function readChecks({ api, at }: Gitea, ref: string): Promise<CheckResults> {
  let commit = ref;
  const statuses = await readAll(
    async (page) => {
      const { data, headers } = await api.repos.repoGetCombinedStatusByRef(...at, encodeURIComponent(ref), page);
      commit = data.sha || commit;
      return { data: data.statuses ?? [], headers };
    },
    { hasTotal: false },
  );
  const checks = statuses.map(({ context = "", status = "", description, target_url = "" }): CommitCheck => {
    const jobPage = JOB_PAGE.exec(target_url)?.[0];
    return {
      // A job's name ends with its event, which differs between a pull request and its base.
      name: jobPage ? context.replace(/ \((push|pull_request)\)$/, "") : context,
      state: status,
      outcome: OUTCOMES[status] ?? "undecided",
      isQueued: status === "pending" && QUEUED.test(description ?? ""),
      details: [description, target_url].filter(Boolean).join("\n"),
      log: jobPage && `${commit} ${jobPage}`,
    };
  });
  return { checks, hasMore: false };
}

/** Gitea 1.24 added these routes, which the client does not have yet. */
export async function readLog({ api, at }: Gitea, { log = "" }: CommitCheck): Promise<string> {
  const [commit, jobPage = ""] = log.split(" ");
  const actions = `/repos/${at.join("/")}/actions`;
  const list = async (path: string, field: string, query = {}): Promise<{ id: number; html_url: string }[]> =>
    (await api.request({ path, method: "GET", query: { limit: 50, ...query }, secure: true, format: "json" })).data[
      field
    ] ?? [];
  const runs = await list(`${actions}/runs`, "workflow_runs", { head_sha: commit });
  const run = runs.find(({ html_url }) => html_url.endsWith(jobPage.replace(/\/jobs\/\d+$/, "")));
  const job =
    run && (await list(`${actions}/runs/${run.id}/jobs`, "jobs")).find(({ html_url }) => html_url.endsWith(jobPage));
  if (!job) throw new AppError("not_found", "Gitea does not list the job.");
  return readTail(
    (
      await api.request({ path: `${actions}/jobs/${job.id}/logs`, method: "GET", secure: true, format: "blob" })
    ).data.stream(),
  );
}
