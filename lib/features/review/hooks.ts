import type { AttemptContext, RunContext } from "#engine/runs/hooks.ts";
import type { Tool } from "#engine/tools/tool.ts";
import type { ThreadMirror } from "#machine/git/thread-branches.ts";
import type { CheckoutStart } from "#machine/workspace/workspace.ts";
import { findLatestEvent } from "#platform/record/read.ts";
import { buildReviewBrief } from "./brief.ts";
import { pinReview } from "./pin.ts";
import { submitVerdict } from "./verdict-tool.ts";

const isReview = ({ run }: AttemptContext): boolean => run.preset.base === "review";

export async function startAtReviewedCommit(
  context: AttemptContext,
  mirror: ThreadMirror,
  start: CheckoutStart,
): Promise<CheckoutStart> {
  return isReview(context) ? { ref: await pinReview(context, mirror, start.ref) } : start;
}

export const reviewTools = (context: RunContext): Tool[] => (isReview(context) ? [submitVerdict] : []);

export async function reviewPreface(context: RunContext): Promise<string | undefined> {
  const pinned = isReview(context) && (await findLatestEvent(context.db, context.run.id, "review_pinned"));
  return pinned ? buildReviewBrief(pinned) : undefined;
}

export async function findMissingVerdict(context: RunContext): Promise<string | undefined> {
  const isMissing = isReview(context) && !(await findLatestEvent(context.db, context.run.id, "verdict"));
  return isMissing ? "The review has no verdict. It must end with a call to submit_verdict." : undefined;
}
