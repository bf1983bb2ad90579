import type { PullRequest } from "gitea-js";
import { dateOf } from "#features/forges/adapter.ts";
import type { ForgeRepo } from "#machine/git/forge.ts";
import type { Pull } from "#machine/git/forge-data.ts";
import { type Gitea, readAll } from "./client.ts";
import { toIssue } from "./issues.ts";

/** On Gitea, a pull request is a draft while its title starts like this. */
export const DRAFT_PREFIX = /^(WIP:|\[WIP\]:?)\s*/i;

const titleFor = (title: string, isDraft = false): string => (isDraft ? `WIP: ${title}` : title);

function toPull(pull: PullRequest): Pull {
  const { head, base, title = "" } = pull;
  return {
    ...toIssue(pull),
    isPull: true,
    title: title.replace(DRAFT_PREFIX, ""),
    isDraft: DRAFT_PREFIX.test(title),
    isFromFork: head?.repo_id !== base?.repo_id,
    // Once its branch is deleted, `ref` names the pull request's own ref.
    head: { branch: head?.label || (head?.ref ?? ""), commit: head?.sha ?? "" },
    base: { branch: base?.ref ?? "", commit: (pull.merged ? pull.merge_base : base?.sha) ?? "" },
    mergedAt: pull.merged ? dateOf(pull.merged_at) : undefined,
    closedAt: dateOf(pull.closed_at),
  };
}

export function pullMethods({
  api: { repos },
  at,
}: Gitea): Pick<
  ForgeRepo,
  "getPull" | "findPull" | "createPull" | "updatePull" | "markReady" | "readPatches" | "postReview"
> {
  return {
    getPull: async (number) => toPull((await repos.repoGetPullRequest(...at, number)).data),
    async findPull(branch) {
      const open = await readAll((page) => repos.repoListPullRequests(...at, { state: "open", ...page }));
      return open.map(toPull).find(({ head, isFromFork }) => head.branch === branch && !isFromFork);
    },
    async createPull({ branch, base, title, body, draft }) {
      return toPull(
        (await repos.repoCreatePullRequest(...at, { head: branch, base, title: titleFor(title, draft), body })).data,
      );
    },
    async updatePull({ number, isDraft }, { title, body }) {
      await repos.repoEditPullRequest(...at, number, { title: title && titleFor(title, isDraft), body });
    },
    markReady: async ({ number, title }) => void (await repos.repoEditPullRequest(...at, number, { title })),
    readPatches: async (number) =>
      (await repos.repoDownloadPullDiffOrPatch(...at, number, "diff", {}, { format: "text" })).data,
    async postReview(number, { commit, body, comments }) {
      const onLines = comments.map(({ path, line, body }) => ({ path, body, new_position: line }));
      const { data } = await repos.repoCreatePullReview(...at, number, {
        event: "COMMENT",
        commit_id: commit,
        body,
        comments: onLines,
      });
      return data.html_url ?? "";
    },
  };
}
