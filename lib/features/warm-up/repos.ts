import type { Services } from "#core/services.ts";
import { loadRepoRules } from "#engine/gate/rules/repo.ts";
import { repoSkills } from "#features/plugins/repo-skills.ts";
import { loadPlan } from "#machine/environment/plan.ts";
import { refreshMirror } from "#machine/git/mirror.ts";
import { readFiles } from "#machine/git/read-files.ts";
import { listRepos, type Repo } from "#machine/git/repos.ts";
import { listReposWithRules } from "#machine/git/rights.ts";
import { usesLfs } from "#machine/workspace/complete-checkout.ts";
import { findGuides } from "#machine/workspace/guides.ts";

const MAX_REPOS = 3;
const RECENT_RUNS = 100;

/** Returns the repos of the newest runs. A deployment with only a few repos is likely to use any of them. */
async function likelyRepos(services: Services): Promise<Repo[]> {
  const repos = await listRepos(services);
  if (repos.length <= MAX_REPOS) return repos;
  const runs = await services.db.run.findMany({ select: { repo: true }, orderBy: { id: "desc" }, take: RECENT_RUNS });
  const names = [...new Set(runs.map(({ repo }) => repo))];
  return names.flatMap((name) => repos.find((repo) => repo.name === name) ?? []).slice(0, MAX_REPOS);
}

/** Updates a repo's mirror, and fills the caches of what a run reads from it before its first model call. */
async function fetchAndRead(services: Services, repo: Repo): Promise<void> {
  const mirror = await refreshMirror(services, repo, services.stopping.signal);
  await Promise.all([
    loadRepoRules(mirror),
    loadPlan(mirror),
    findGuides(mirror, ["."]),
    repoSkills(mirror),
    readFiles(mirror, [".gitmodules"]),
    usesLfs(mirror, mirror.head),
  ]);
}

export async function fetchLikelyRepos(services: Services): Promise<void> {
  if (services.sandboxProblem) return;
  const repos = await likelyRepos(services);
  await Promise.all([listReposWithRules(services), ...repos.map((repo) => fetchAndRead(services, repo))]);
}
