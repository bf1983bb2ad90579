import { z } from "zod";
import { AppError } from "#core/errors.ts";
import type { Tool } from "#engine/tools/tool.ts";
import { tool } from "#engine/tools/tool.ts";
import { requireMayPost } from "#features/pulls/access.ts";
import { openPull, toLink } from "#features/pulls/open.ts";
import { refreshMirror } from "#machine/git/mirror.ts";
import { mask } from "#platform/record/mask.ts";
import { toForgeRepo } from "../forge.ts";
import { formatRunPost, sanitizeMarkdown } from "../markdown.ts";
import { findPull } from "../pulls.ts";
import { number } from "./fields.ts";
import { connectForTool } from "./repos.ts";

const body = z.string().trim().max(60_000).describe("Markdown");

export const comment: Tool = tool({
  name: "github_comment",
  description: "Comment on an issue or pull request in this run's repo.",
  needs: "write",
  input: z.object({ number, body: body.min(1) }),
  async run(context, input) {
    await requireMayPost(context, input.number);
    const { rest, at } = await connectForTool(context);
    const post = formatRunPost(context, context.run, sanitizeMarkdown(input.body), `${context.run.id}:comment`);
    const { data } = await rest.issues.createComment({ ...at, issue_number: input.number, body: post });
    return { output: `Commented: ${data.html_url}` };
  },
});

export const openPullRequest: Tool = tool({
  name: "github_open_pull_request",
  description:
    "Open the pull request of this run's branch, or change the title and body of the open one. Push first. Only a person can merge it.",
  needs: "write",
  input: z.object({
    title: z.string().trim().min(1).max(256).overwrite(mask),
    body: body.default(""),
    draft: z.boolean().optional().describe("Open it as a draft"),
  }),
  async run(context, input) {
    const { run, attempt, workspace } = context;
    const { branch } = run;
    const mirror = workspace && (await refreshMirror(context, workspace.mirror.repo, context.signal));
    if (!branch || !mirror?.refs.has(`refs/heads/${branch}`))
      throw new AppError("invalid", "The branch is not on GitHub yet. Commit, run `git push`, and try again.");
    const github = await connectForTool(context);
    const open = await findPull(github, branch);
    if (open) {
      const change = {
        title: input.title,
        body: input.body ? formatRunPost(context, run, sanitizeMarkdown(input.body)) : undefined,
      };
      await github.rest.pulls.update({ ...github.at, pull_number: open.number, ...change });
    }
    const pull = toLink(
      open ?? (await openPull(context, toForgeRepo(context, github), mirror, run, { branch, ...input })),
    );
    await attempt.record({ type: "pull_request", ...pull });
    return { output: `${open ? "Updated" : "Opened"} pull request #${pull.number}: ${pull.url}` };
  },
});
