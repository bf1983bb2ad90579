import { isAppError } from "#core/errors.ts";
import { dateOf } from "#features/forges/adapter.ts";
import type { ForgeRepo } from "#machine/git/forge.ts";
import type { NewPull, Pull } from "#machine/git/forge-data.ts";
import { matchesFullName } from "./address.ts";
import { type GitHub, PAGE } from "./client.ts";
import { type GitHubIssue, toIssue } from "./issues.ts";

/** The REST API cannot end a draft. */
const MARK_READY =
  "mutation($id: ID!) { markPullRequestReadyForReview(input: { pullRequestId: $id }) { clientMutationId } }";

interface GitHubPull extends GitHubIssue {
  draft?: boolean;
  merged_at: string | null;
  closed_at: string | null;
  head: { ref: string; sha: string; repo?: { full_name: string } | null };
  base: { ref: string; sha: string };
}

function toPull({ at }: GitHub, pull: GitHubPull): Pull {
  const { head, base } = pull;
  return {
    ...toIssue(pull),
    isPull: true,
    isDraft: !!pull.draft,
    isFromFork: !matchesFullName(at, head.repo?.full_name ?? ""),
    head: { branch: head.ref, commit: head.sha },
    base: { branch: base.ref, commit: base.sha },
    mergedAt: dateOf(pull.merged_at),
    closedAt: dateOf(pull.closed_at),
  };
}

async function createPull(github: GitHub, { branch, ...pull }: NewPull): Promise<Pull> {
  try {
    return toPull(github, (await github.rest.pulls.create({ ...github.at, head: branch, ...pull })).data);
  } catch (error) {
    // Some plans have no drafts in private repos.
    const hasNoDrafts = pull.draft && isAppError(error) && /draft pull requests are not supported/i.test(error.message);
    if (!hasNoDrafts) throw error;
    return createPull(github, { branch, ...pull, draft: false });
  }
}

export function pullMethods(
  github: GitHub,
): Pick<ForgeRepo, "getPull" | "findPull" | "createPull" | "updatePull" | "markReady" | "readPatches" | "postReview"> {
  const { rest, paginate, graphql, at } = github;
  return {
    getPull: async (pull_number) => toPull(github, (await rest.pulls.get({ ...at, pull_number })).data),
    async findPull(branch) {
      const { data } = await rest.pulls.list({ ...at, state: "open", head: `${at.owner}:${branch}` });
      return data.map((pull) => toPull(github, pull)).find(({ head }) => head.branch === branch);
    },
    createPull: (pull) => createPull(github, pull),
    updatePull: async ({ number }, change) => void (await rest.pulls.update({ ...at, pull_number: number, ...change })),
    async markReady({ number }) {
      await graphql(MARK_READY, { id: (await rest.pulls.get({ ...at, pull_number: number })).data.node_id });
    },
    async readPatches(pull_number) {
      const { changed_files: total } = (await rest.pulls.get({ ...at, pull_number })).data;
      const files = await paginate(rest.pulls.listFiles, { ...at, pull_number, ...PAGE });
      return [
        ...files.map(
          (file) => `=== ${file.filename} (${file.status})\n${file.patch ?? "(binary, or too large to show)"}`,
        ),
        ...(total > files.length ? [`[GitHub lists ${files.length} of ${total} files]`] : []),
      ].join("\n\n");
    },
    async postReview(pull_number, { commit, body, comments }) {
      const onLines = comments.map((comment) => ({ ...comment, side: "RIGHT" }));
      const { data } = await rest.pulls.createReview({
        ...at,
        pull_number,
        commit_id: commit,
        event: "COMMENT",
        body,
        comments: onLines,
      });
      return data.html_url;
    },
  };
}
