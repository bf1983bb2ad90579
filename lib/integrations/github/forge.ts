import { isAppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import type { Forge, ForgeRepo } from "#machine/git/forge.ts";
import type { Config } from "#platform/config/load.ts";
import { lookUpAccount } from "./accounts.ts";
import { addressOf, isServedByGitHub, matchesFullName, type Remote } from "./address.ts";
import { readCommitChecks } from "./checks.ts";
import { connect, type GitHub, isConnected } from "./client.ts";
import { createPull, findPull, findReview, getPull, postReview } from "./pulls.ts";
import { credentialVariable, getGitHubToken } from "./tokens.ts";

async function gitToken(config: Config, repo: Remote): Promise<string | undefined> {
  const credential = credentialVariable(config);
  const address = credential && isServedByGitHub(config, repo.url) && addressOf(config, repo);
  if (!address) return undefined;
  // A public repo can be read without the App.
  return getGitHubToken(config, credential, address).catch((error) => {
    if (!isAppError(error) || error.code !== "not_found") throw error;
    return undefined;
  });
}

export function toForgeRepo(services: Pick<Services, "urls">, github: GitHub): ForgeRepo {
  return {
    getPull: (number) => getPull(github, number),
    findPull: (branch) => findPull(github, branch),
    createPull: (author, pull) => createPull(services, github, author, pull),
    findReview: (number, key) => findReview(github, number, key),
    postReview: (author, number, review) => postReview(services, github, author, number, review),
    readChecks: (commit) => readCommitChecks(github, commit),
  };
}

export function githubForge({ config, db, urls }: Pick<Services, "config" | "db" | "urls">): Forge {
  return {
    name: "GitHub",
    isConnected: (repo) => isConnected(config.current, repo),
    hasFullName: (repo, fullName) => matchesFullName(addressOf(config.current, repo), fullName),
    connect: async (repo, signal) => toForgeRepo({ urls }, await connect(config.current, repo, signal)),
    gitToken: (repo) => gitToken(config.current, repo),
    pullRef: (number) => `refs/pull/${number}/head`,
    lookUpAccount: (login) => lookUpAccount(config.current, login),
    async isInThread(threadId) {
      const found = await db.$queryRaw<unknown[]>`
        SELECT 1 FROM threads WHERE id = ${threadId} AND origin->>'kind' = 'forge'
        UNION ALL SELECT 1 FROM runs JOIN github_deliveries ON "runId" = runs.id WHERE "threadId" = ${threadId} LIMIT 1`;
      return found.length > 0;
    },
  };
}
