import { AppError } from "#core/errors.ts";
import { type ForgeAdapter, tokenForge, unless } from "#features/forges/adapter.ts";
import { isSameSecret } from "#features/forges/requests.ts";
import type { ForgeRepo } from "#machine/git/forge.ts";
import type { Permission } from "#machine/git/forge-data.ts";
import { readChecks, readLog } from "./checks.ts";
import { type GitLab, gitlabApi } from "./client.ts";
import { comment, getIssue, listChanged, listIssueChanges, listPosts, toUser } from "./issues.ts";
import { pullMethods } from "./pulls.ts";
import { parseWebhook } from "./webhook.ts";

const REPORTER = 20;
const DEVELOPER = 30;

async function readPermission({ api, project }: GitLab, id: number): Promise<Permission> {
  const member = await unless(["not_found"], api.ProjectMembers.show(project, id, { includeInherited: true }));
  const level = member?.state === "active" ? member.access_level : 0;
  return level >= DEVELOPER ? "write" : level >= REPORTER ? "read" : "none";
}

async function inspectCredential(gitlab: GitLab): Promise<{ missing: string[] }> {
  const { api, project } = gitlab;
  await api.Projects.show(project);
  const { scopes, user_id } = await api.PersonalAccessTokens.show();
  const role = (await readPermission(gitlab, user_id)) === "write" ? [] : ["the Developer role in the project"];
  return { missing: [...(scopes?.includes("api") ? [] : ["the scope api"]), ...role] };
}

function toForgeRepo(gitlab: GitLab): ForgeRepo {
  const { api, project } = gitlab;
  return {
    ...pullMethods(gitlab),
    readId: async () => String((await api.Projects.show(project)).id),
    inspectCredential: () => inspectCredential(gitlab),
    readPermission: ({ id }) => readPermission(gitlab, Number(id)),
    isProtected: async (branch) => (await api.Branches.show(project, branch)).protected,
    listChanged: (since) => listChanged(gitlab, since),
    getIssue: (place) => getIssue(gitlab, place),
    listIssueChanges: (issue) => listIssueChanges(gitlab, issue),
    listPosts: (place) => listPosts(gitlab, place),
    comment: (place, body) => comment(gitlab, place, body),
    reply: async (number, discussion, body) =>
      void (await api.MergeRequestDiscussions.addNote(project, number, discussion, body)),
    readChecks: (commit, pull) => readChecks(gitlab, commit, pull),
    readLog: (check) => readLog(gitlab, check),
  };
}

export const gitlabForge: ForgeAdapter = (config, name, settings) => {
  const { access, requireFullName, ...shared } = tokenForge(config, name, settings, "GitLab");
  return {
    ...shared,
    async connect(repo, signal) {
      const project = requireFullName(repo);
      return toForgeRepo({ api: await gitlabApi(access(repo), signal), project, web: `${settings.url}/${project}` });
    },
    pullRef: (number) => `refs/merge-requests/${number}/head`,
    async lookUpAccount(username) {
      const [user] = await (await gitlabApi(access())).Users.all({ username });
      if (!user) throw new AppError("not_found", `GitLab has no user ${username}.`);
      return toUser(user);
    },
    readOwnAccount: async () => toUser(await (await gitlabApi(access())).Users.showCurrentUser()),
    commitEmail: ({ id, login }) => `${id}-${login}@users.noreply.${new URL(settings.url).hostname}`,
    isSigned: (headers, _body, secret) => isSameSecret(headers.get("x-gitlab-token"), secret),
    parseWebhook,
  };
};
