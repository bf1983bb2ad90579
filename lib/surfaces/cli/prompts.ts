import { isCancel } from "@clack/prompts";
import { AppError } from "#core/errors.ts";

/** Returns what a person answered at a prompt. Throws if they pressed Ctrl-C or Escape. */
export async function answerOf<Answer>(prompt: Promise<Answer>): Promise<Exclude<Answer, symbol>> {
  const answer = await prompt;
  if (isCancel(answer)) throw new AppError("conflict", "Cancelled.");
  return answer as Exclude<Answer, symbol>;
}
