import type { Services } from "#core/services.ts";
import type { ToolContext } from "#engine/tools/tool.ts";
import { repoForTool } from "#features/pulls/access.ts";
import { listRepos, type Repo } from "#machine/git/repos.ts";
import { addressOf, matchesFullName } from "../address.ts";
import { connect, type GitHub, isConnected } from "../client.ts";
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

/** Returns a client for the repo that a tool call names, or else for the run's own repo. */
export async function connectForTool(context: ToolContext, named?: string): Promise<GitHub> {
  return connect(context.config.current, await repoForTool(context, named), context.signal);
}
