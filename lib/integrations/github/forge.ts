import { type ForgeAdapter, unless } from "#features/forges/adapter.ts";
import { hasValidSignature } from "#features/forges/requests.ts";
import type { Forge, ForgeRepo } from "#machine/git/forge.ts";
import type { Config } from "#platform/config/load.ts";
import { lookUpAccount, readOwnAccount } from "./accounts.ts";
import {
  addressOf,
  fullNameOf,
  isServedByGitHub,
  isSiteOfVariables,
  type Remote,
  type Site,
  webOrigins,
} from "./address.ts";
import { readCommitChecks, readJobLog } from "./checks.ts";
import { connect, type GitHub } from "./client.ts";
import { listChanged, listIssueChanges, listPosts, toIssue } from "./issues.ts";
import { inspectCredential, readPermission } from "./permissions.ts";
import { pullMethods } from "./pulls.ts";
import { credentialVariable, getGitHubToken } from "./tokens.ts";
import { parseWebhook } from "./webhook.ts";

async function gitToken(site: Site, repo: Remote): Promise<string | undefined> {
  const credential = credentialVariable(site);
  const address = credential && isServedByGitHub(site, repo.url) && addressOf(site, repo);
  // A public repo can be read without the App.
  return address ? unless(["not_found"], getGitHubToken(site, credential, address)) : undefined;
}

function toForgeRepo(site: Site, repo: Remote, github: GitHub): ForgeRepo {
  const { rest, at } = github;
  return {
    ...pullMethods(github),
    readId: async () => String((await rest.repos.get({ ...at })).data.id),
    inspectCredential: () => inspectCredential(site, github, credentialVariable(site, repo)),
    readPermission: (user) => readPermission(github, user),
    isProtected: async (branch) => (await rest.repos.getBranch({ ...at, branch })).data.protected,
    listChanged: (since) => listChanged(github, since),
    getIssue: async ({ number }) => toIssue((await rest.issues.get({ ...at, issue_number: number })).data),
    listIssueChanges: (issue) => listIssueChanges(github, issue),
    listPosts: (place) => listPosts(github, place),
    comment: async ({ number }, body) =>
      (await rest.issues.createComment({ ...at, issue_number: number, body })).data.html_url,
    async reply(pull_number, discussion, body) {
      await rest.pulls.createReplyForReviewComment({ ...at, pull_number, comment_id: Number(discussion), body });
    },
    readChecks: (commit) => readCommitChecks(github, commit),
    readLog: ({ log }) => readJobLog(github, Number(log)),
  };
}

function forgeFor({ variables }: Config, name: string, settings: Forge["settings"] & { url?: string }): Forge {
  const site = { ...settings, variables };
  return {
    name,
    title: "GitHub",
    settings,
    // Signing in with GitHub, and 0.1.0, link accounts under the plain name.
    provider: isSiteOfVariables(site) ? "github" : `github:${settings.url}`,
    fullNameOf(repo) {
      const address = addressOf(site, repo);
      return address && fullNameOf(address);
    },
    credentialOf: (repo) => credentialVariable(site, repo),
    connect: async (repo, signal) => toForgeRepo(site, repo, await connect(site, repo, signal)),
    gitToken: (repo) => gitToken(site, repo),
    pullRef: (number) => `refs/pull/${number}/head`,
    lookUpAccount: (login) => lookUpAccount(site, login),
    readOwnAccount: () => readOwnAccount(site),
    commitEmail: ({ id, login }) => `${id}+${login}@users.noreply.${webOrigins(site)[0].hostname}`,
    isSigned: (headers, body, secret) => hasValidSignature(headers.get("x-hub-signature-256"), body, secret),
    parseWebhook,
  };
}

export const githubForge: ForgeAdapter = forgeFor;

/** Returns the GitHub that the `GITHUB_` variables and the `github` block describe. */
export function githubOfVariables(config: Config): Forge {
  const webhookSecretEnv = config.variables.GITHUB_WEBHOOK_SECRET ? "GITHUB_WEBHOOK_SECRET" : undefined;
  return forgeFor(config, "github", { ...config.github, kind: "github", webhookSecretEnv });
}
