import { AppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { notOneOf } from "#core/suggest.ts";
import type { ToolContext } from "#engine/tools/tool.ts";
import { listRepos, type Repo } from "#machine/git/repos.ts";
import { listReposWithRules } from "#machine/git/rights.ts";
import { reloadActor } from "#platform/access/changes.ts";
import { mayUseRepo } from "#platform/access/repo-rights.ts";
import { addressOf, matchesFullName } from "../address.ts";
import { connect, type GitHub, isConnected } from "../client.ts";
import { isGitHubThread } from "../github-thread.ts";
import { credentialVariable } from "../tokens.ts";

/** Returns the registered repos that are on GitHub and have a credential. */
export async function connectedRepos(services: Services): Promise<Repo[]> {
  return (await listRepos(services)).filter((repo) => isConnected(services.config.current, repo));
}

export async function repoByFullName(services: Services, fullName: string): Promise<Repo | undefined> {
  const config = services.config.current;
  return (await listRepos(services)).find((repo) => matchesFullName(addressOf(config, repo), fullName));
}

/** Returns false if no GitHub credential is configured. It needs no query, so runs without GitHub start quickly. */
export function mayHaveRepos({ config: { current } }: Services): boolean {
  return !!credentialVariable(current) || Object.values(current.repos).some((repo) => repo.tokenEnv);
}

/**
 * Returns the repos that a run's tools may read. Tool output goes into the record, which anyone who can read the
 * thread's repo can see. So a repo with access lists is reachable only from its own threads.
 */
async function reachableRepos(context: ToolContext, threadRepo: string | null): Promise<Repo[]> {
  const { run, config } = context;
  const [requester, repos] = await Promise.all([reloadActor(context, run.requester), listReposWithRules(context)]);
  return repos.filter(
    (repo) =>
      isConnected(config.current, repo) &&
      mayUseRepo(requester, repo.name, "read", run.channelId) &&
      (repo.name === threadRepo || repo.rules.length === 0),
  );
}

/** Returns a client for the repo that a tool call names, or else for the run's own repo. */
export async function connectForTool(context: ToolContext, named?: string): Promise<GitHub> {
  const { db, run, config, signal } = context;
  const { repo: threadRepo } = await db.thread.findUniqueOrThrow({ where: { id: run.threadId } });
  const repos = await reachableRepos(context, threadRepo);
  const wanted = named ?? threadRepo ?? (repos.length === 1 ? repos[0]?.name : undefined);
  const names = repos.map(({ name }) => name);
  if (names.length === 0) throw new AppError("forbidden", "There is no repo on GitHub that this run may read.");
  if (wanted === undefined) throw new AppError("invalid", `Name the repo: one of ${names.join(", ")}.`);
  const repo =
    repos.find(({ name }) => name === wanted) ??
    repos.find((candidate) => matchesFullName(addressOf(config.current, candidate), wanted));
  if (!repo) throw new AppError("forbidden", notOneOf(wanted, "a registered repo on GitHub", "registered ones", names));
  // Anyone can write in an issue, and the reply is posted there.
  if (repo.name !== threadRepo && (await isGitHubThread(db, run.threadId)))
    throw new AppError("forbidden", `This thread answers on GitHub, so it may read only its own repo, ${threadRepo}.`);
  return connect(config.current, repo, signal);
}
