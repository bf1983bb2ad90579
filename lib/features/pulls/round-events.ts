import { z } from "zod";
import { AppError } from "#core/errors.ts";
import type { RunContext } from "#engine/runs/hooks.ts";
import { type Tool, tool } from "#engine/tools/tool.ts";
import { findLatestEvent } from "#platform/record/read.ts";

/** A comment that a round must answer. */
export interface RoundComment {
  /** Its receipt's key. */
  key: string;
  quote: string;
  discussion?: string;
}

declare module "#core/events.ts" {
  interface EventData {
    /** The run was started by something that happened on a pull request that its thread follows. */
    pull_round: { repo: string; number: number; cause: "comments" | "checks" | "conflict"; comments: RoundComment[] };
    /** `comment` counts from 1. The answer is posted when the run ends, beside what was really pushed. */
    comment_answer: { comment: number; answer: string };
  }
}

const answerComments = (count: number): Tool =>
  tool({
    name: "answer_comments",
    description:
      "Say what you did about each review comment, or why you did not. Each answer is posted as its reply when you finish.",
    needs: "write",
    input: z.object({
      answers: z
        .array(z.object({ comment: z.int().min(1), answer: z.string().trim().min(1).max(10_000) }))
        .min(1)
        .max(count),
    }),
    async run({ attempt }, { answers }) {
      if (answers.some(({ comment }) => comment > count))
        throw new AppError("invalid", `The comments are numbered 1 to ${count}.`);
      await attempt.record(...answers.map((answer) => ({ type: "comment_answer" as const, ...answer })));
      return { output: "Noted. Any comment without an answer gets your last message as its reply." };
    },
  });

export async function roundTools({ db, run, forges, workspace }: RunContext): Promise<Tool[]> {
  const mayBeRound =
    run.preset.identity === "write" && workspace?.checkouts.some(({ mirror }) => forges.isConnected(mirror.repo));
  const count = (mayBeRound && (await findLatestEvent(db, run.id, "pull_round"))?.comments.length) || 0;
  return count > 1 ? [answerComments(count)] : [];
}
