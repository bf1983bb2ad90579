import { z } from "zod";
import { AppError } from "#core/errors.ts";
import { type Tool, type ToolContext, tool } from "#engine/tools/tool.ts";
import { repoForTool, requireMayPost } from "#features/pulls/access.ts";
import { updateDescription } from "#features/pulls/body.ts";
import { openPull, toLink } from "#features/pulls/open.ts";
import { followsTemplate, readTemplate } from "#features/pulls/template.ts";
import { refreshMirror } from "#machine/git/mirror.ts";
import type { ThreadMirror } from "#machine/git/thread-branches.ts";
import { mask } from "#platform/record/mask.ts";
import { formatRunPost, sanitizeMarkdown } from "../markdown.ts";
import { number } from "./fields.ts";

const body = z.string().trim().max(60_000).describe("Markdown");
const repo = z.string().trim().optional().describe("One of this run's repos. By default the main one");

/** A run writes only where it has a checkout. */
async function ownMirror(context: ToolContext, named?: string): Promise<ThreadMirror> {
  if (!context.workspace) throw new AppError("forbidden", "This run has no workspace.");
  return context.workspace.checkoutOf((await repoForTool(context, named)).name).mirror;
}

export const comment: Tool = tool({
  name: "forge_comment",
  description: "Comment on an issue or pull request in this run's repo.",
  needs: "write",
  input: z.object({
    repo,
    number,
    on: z.enum(["issue", "pull_request"]).optional().describe("Required on GitLab"),
    body: body.min(1),
  }),
  async run(context, input) {
    const { repo } = await ownMirror(context, input.repo);
    const place = { number: input.number, isPull: input.on && input.on === "pull_request" };
    await requireMayPost(context, repo, place);
    const remote = await context.forges.connect(repo, context.signal);
    const post = formatRunPost(context, context.run, sanitizeMarkdown(input.body), `${context.run.id}:comment`);
    return { output: `Commented: ${await remote.comment(place, post)}` };
  },
});

export const openPullRequest: Tool = tool({
  name: "forge_open_pull_request",
  description:
    "Open the pull request of this run's branch, or change the title and body of the open one. Push first. Only a person can merge it.",
  needs: "write",
  input: z.object({
    repo,
    title: z.string().trim().min(1).max(240).overwrite(mask),
    body: body.default(""),
    draft: z.boolean().optional().describe("Open it as a draft"),
  }),
  async run(context, { repo: named, ...proposal }) {
    const { run, attempt, signal } = context;
    const { repo, branch } = await ownMirror(context, named);
    const mirror = await refreshMirror(context, repo, signal);
    if (!mirror.refs.has(`refs/heads/${branch}`))
      throw new AppError("invalid", "The branch is not pushed yet. Commit, run `git push`, and try again.");
    const { pull, isNew, isOwn } = await openPull(context, run, mirror, { branch, ...proposal }, signal);
    await attempt.record({ type: "pull_request", ...toLink(pull), ...(repo.name !== run.repo && { repo: repo.name }) });
    if (!isOwn)
      return {
        output: `Your pushes already update pull request #${pull.number}. Its title and body are its author's, and stay as they are.`,
      };
    if (!isNew) await updateDescription(context, run, await context.forges.connect(repo, signal), pull, proposal);
    const done = `${isNew ? "Opened" : "Updated"} pull request #${pull.number}: ${pull.url}`;
    const template = await readTemplate(mirror);
    if (!template || followsTemplate(proposal.body, template) || (!isNew && !proposal.body)) return { output: done };
    return {
      output: `${done}\nThe repo has this template. Call again with it filled in as the body. Tick only what is true.\n\n${template}`,
    };
  },
});
