import { z } from "zod";
import { AppError } from "#core/errors.ts";
import { parseInput } from "#core/input.ts";
import type { RunContext } from "#engine/runs/hooks.ts";
import { whyNobodyAnswers } from "#engine/runs/waiting/patience.ts";
import { modeOf } from "#platform/db/run-row.ts";
import { type Tool, tool } from "./tool.ts";

const input = z.object({ plan: z.string().trim().min(1).max(20_000).describe("The whole plan, in Markdown") });

export const submitPlan: Tool = tool({
  name: "submit_plan",
  description: "Only in plan mode: send your plan and wait. The person approves it, which ends that mode, or comments.",
  needs: "none",
  input,
  async asks(context, given) {
    parseInput(input, given);
    if (context.attempt.mode !== "plan")
      throw new AppError("conflict", "This run is not in plan mode. Go on with the work.");
    const why = await whyNobodyAnswers(context);
    if (why)
      throw new AppError(
        "conflict",
        `Nobody can approve a plan in this run, because ${why}. Reply with the plan, and end there.`,
      );
    return { kind: "plan", reason: "The agent has a plan, and changes nothing until it is approved." };
  },
  async run({ db, run, attempt, approval }) {
    // The approval changed the mode, but the model's next call could come before this worker hears of that.
    attempt.mode = modeOf(await db.run.findUniqueOrThrow({ where: { id: run.id }, select: { mode: true } }));
    return { output: `${approval?.decidedBy} approved the plan, and plan mode has ended. Carry the plan out now.` };
  },
});

/** Returns what a run that starts in plan mode is told before its request. */
export async function planPreface({ run, attempt }: RunContext): Promise<string | undefined> {
  if (attempt.mode !== "plan" || run.preset.identity !== "write") return undefined;
  return "This run is in plan mode: you can only read, and commands that build, test or change anything are refused. Study the code, then call submit_plan with what you would change and how you would check it. If the request is only a question, just answer it.";
}
