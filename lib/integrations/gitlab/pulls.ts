import type { MergeRequestSchema } from "@gitbeaker/core";
import { dateOf, unless } from "#features/forges/adapter.ts";
import type { ForgeRepo } from "#machine/git/forge.ts";
import type { NewReview, Pull } from "#machine/git/forge-data.ts";
import { type GitLab, PAGE } from "./client.ts";
import { comment, listPosts, toIssue } from "./issues.ts";

/** On GitLab, a merge request is a draft while its title starts like this. */
const DRAFT_PREFIX = /^(Draft:|\[Draft\]|\(Draft\))\s*/i;

const titleFor = (title: string, isDraft = false): string => (isDraft ? `Draft: ${title}` : title);

/** A list has no `diff_refs`, and neither has a merge request for a moment after it is opened. */
function toPull(request: MergeRequestSchema): Pull {
  const refs = request.diff_refs as { base_sha?: string } | null | undefined;
  return {
    ...toIssue(request, true),
    title: request.title.replace(DRAFT_PREFIX, ""),
    isDraft: request.draft,
    isFromFork: request.source_project_id !== request.target_project_id,
    head: { branch: request.source_branch, commit: request.sha ?? "" },
    base: { branch: request.target_branch, commit: refs?.base_sha ?? "" },
    mergedAt: request.state === "merged" ? dateOf(request.merged_at ?? request.updated_at) : undefined,
    closedAt: dateOf(request.closed_at),
  };
}

/** GitLab has no review that is posted whole. The summary goes last, so a review that has one is complete. */
async function postReview(gitlab: GitLab, number: number, { commit, body, comments }: NewReview): Promise<string> {
  const { api, project } = gitlab;
  const place = { number, isPull: true };
  const { diff_refs: refs } = await api.MergeRequests.show(project, number);
  const posted = comments.length > 0 ? await listPosts(gitlab, place) : [];
  const unplaced: string[] = [];
  for (const { path, line, body } of comments.filter(
    (each) => !posted.some((post) => post.body.replaceAll("\r", "") === each.body),
  )) {
    const shas = { baseSha: refs?.base_sha, startSha: refs?.start_sha, headSha: commit };
    const position = { ...shas, positionType: "text" as const, oldPath: path, newPath: path, newLine: String(line) };
    // GitLab refuses a line that the change did not add.
    if (!(await unless(["invalid"], api.MergeRequestDiscussions.create(project, number, body, { position }))))
      unplaced.push(`On \`${path.replace(/[`\r\n]/g, "")}:${line}\`:\n${body}`);
  }
  return comment(gitlab, place, [body, ...unplaced].join("\n\n"));
}

export function pullMethods(
  gitlab: GitLab,
): Pick<ForgeRepo, "getPull" | "findPull" | "createPull" | "updatePull" | "markReady" | "readPatches" | "postReview"> {
  const { project } = gitlab;
  const requests = gitlab.api.MergeRequests;
  return {
    getPull: async (number) => toPull(await requests.show(project, number)),
    async findPull(branch) {
      const open = await requests.all({ projectId: project, state: "opened", sourceBranch: branch, ...PAGE });
      return open.map(toPull).find(({ isFromFork }) => !isFromFork);
    },
    async createPull({ branch, base, title, body, draft }) {
      return toPull(await requests.create(project, branch, base, titleFor(title, draft), { description: body }));
    },
    async updatePull({ number, isDraft }, { title, body }) {
      await requests.edit(project, number, { title: title && titleFor(title, isDraft), description: body });
    },
    markReady: async ({ number, title }) => void (await requests.edit(project, number, { title })),
    async readPatches(number) {
      const files = await requests.allDiffs(project, number, PAGE);
      return files
        .map(({ new_path, diff }) => `=== ${new_path}\n${diff || "(binary, or too large to show)"}`)
        .join("\n\n");
    },
    postReview: (number, review) => postReview(gitlab, number, review),
  };
}
