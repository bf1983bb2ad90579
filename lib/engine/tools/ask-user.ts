import { z } from "zod";
import { AppError } from "#core/errors.ts";
import { parseInput } from "#core/input.ts";
import { whyNobodyAnswers } from "#engine/runs/waiting/patience.ts";
import { type Tool, tool } from "./tool.ts";

const input = z.object({
  question: z.string().trim().min(1).max(2000),
  options: z.array(z.string().trim().min(1).max(200)).max(10).optional().describe("Short answers, shown as buttons"),
});

export const askUser: Tool = tool({
  name: "ask_user",
  description:
    "Ask the person one question and wait for the answer. Use it when you are blocked on something that only they can tell you or decide. Do not end your reply with such a question instead.",
  needs: "none",
  input,
  async asks(context, given) {
    parseInput(input, given);
    const why = await whyNobodyAnswers(context);
    if (!why) return { kind: "question", reason: "The agent has a question." };
    throw new AppError(
      "conflict",
      `Nobody can answer in this run, because ${why}. Use your best judgement, and say in your reply what you assumed.`,
    );
  },
  run: async ({ approval }) => ({ output: approval?.note ?? "" }),
});
