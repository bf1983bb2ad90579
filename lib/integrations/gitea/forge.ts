// Gitea, and Forgejo, which has the same API.
import { type ForgeAdapter, tokenForge } from "#features/forges/adapter.ts";
import { hasValidSignature } from "#features/forges/requests.ts";
import type { ForgeRepo } from "#machine/git/forge.ts";
import { readChecks, readLog } from "./checks.ts";
import { type Gitea, giteaApi } from "./client.ts";
import { listChanged, listIssueChanges, listPosts, reply, toIssue, toUser } from "./issues.ts";
import { inspectCredential, readPermission } from "./permissions.ts";
import { pullMethods } from "./pulls.ts";
import { parseWebhook } from "./webhook.ts";

function toForgeRepo(gitea: Gitea): ForgeRepo {
  const { api, at } = gitea;
  return {
    ...pullMethods(gitea),
    readId: async () => String((await api.repos.repoGet(...at)).data.id),
    inspectCredential: () => inspectCredential(gitea),
    readPermission: (user) => readPermission(gitea, user),
    isProtected: async (branch) => !!(await api.repos.repoGetBranch(...at, encodeURIComponent(branch))).data.protected,
    listChanged: (since) => listChanged(gitea, since),
    getIssue: async ({ number }) => toIssue((await api.repos.issueGetIssue(...at, number)).data),
    listIssueChanges: (issue) => listIssueChanges(gitea, issue),
    listPosts: (place) => listPosts(gitea, place),
    comment: async ({ number }, body) =>
      (await api.repos.issueCreateComment(...at, number, { body })).data.html_url ?? "",
    reply: (number, discussion, body) => reply(gitea, number, discussion, body),
    readChecks: (commit) => readChecks(gitea, commit),
    readLog: (check) => readLog(gitea, check),
  };
}

export const giteaForge: ForgeAdapter = (config, name, settings) => {
  const { access, requireFullName, ...shared } = tokenForge(config, name, settings, "Gitea");
  return {
    ...shared,
    async connect(repo, signal) {
      const [owner = "", repoName = ""] = requireFullName(repo).split("/").slice(-2);
      return toForgeRepo({ api: await giteaApi(access(repo), signal), at: [owner, repoName] });
    },
    pullRef: (number) => `refs/pull/${number}/head`,
    lookUpAccount: async (login) =>
      toUser((await (await giteaApi(access())).users.userGet(encodeURIComponent(login))).data),
    readOwnAccount: async () => toUser((await (await giteaApi(access())).user.userGetCurrent()).data),
    commitEmail: ({ login }) => `${login.toLowerCase()}@noreply.${new URL(settings.url).hostname}`,
    isSigned: (headers, body, secret) =>
      ["x-gitea-signature", "x-forgejo-signature", "x-hub-signature-256"].some((header) =>
        hasValidSignature(headers.get(header), body, secret),
      ),
    parseWebhook,
  };
};
