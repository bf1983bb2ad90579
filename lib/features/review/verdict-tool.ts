import { AppError } from "#core/errors.ts";
import { warning } from "#core/events.ts";
import { toAppError } from "#core/http.ts";
import { publicWarnings } from "#engine/runs/warnings.ts";
import type { Tool, ToolContext } from "#engine/tools/tool.ts";
import { tool } from "#engine/tools/tool.ts";
import { repoForTool, requireMayPost } from "#features/pulls/access.ts";
import { sandboxOf } from "#machine/workspace/workspace.ts";
import { findLatestEvent } from "#platform/record/read.ts";
import { type Verdict, verdictSchema, worstFirst } from "./events.ts";

/** Posts the verdict on the pull request, if there is one. The verdict stays recorded even if posting fails. */
async function publish(context: ToolContext, verdict: Verdict): Promise<string> {
  const { db, run, forges, signal } = context;
  const pinned = await findLatestEvent(db, run.id, "review_pinned");
  if (!pinned?.pull) return "";
  const { number } = pinned.pull;
  try {
    if (context.attempt.mode === "plan") throw new AppError("forbidden", "This run is in plan mode, so it only reads.");
    const repo = await repoForTool(context);
    await requireMayPost(context, repo, { number, isPull: true });
    const { postReview } = await import("./post.ts");
    const remote = await forges.connect(repo, signal);
    // The checkout is made in the background, and its warnings say what the review could not see.
    if (context.workspace) await sandboxOf(context);
    const warnings = await publicWarnings(db, { id: run.id });
    const url = await postReview(context, remote, run, { ...pinned, number }, verdict, warnings);
    await context.attempt.record({ type: "review_posted", number, url });
    return ` It is on pull request #${number}.`;
  } catch (error) {
    const text = `The findings could not be put on pull request #${number}. ${toAppError(error).message}`;
    await context.attempt.record(warning(text));
    return ` ${text}`;
  }
}

export const submitVerdict: Tool = tool({
  name: "submit_verdict",
  description: "Give your verdict on the change, with every finding. A review without one fails.",
  needs: "read",
  input: verdictSchema,
  async run(context, input) {
    const verdict = { ...input, findings: worstFirst(input.findings) };
    await context.attempt.record({ type: "verdict", ...verdict });
    return { output: `The verdict is recorded.${await publish(context, verdict)} Finish with a short summary.` };
  },
});
