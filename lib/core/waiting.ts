// What a run can wait for. Questions, plans and held calls are all rows of the `approvals` table.
import { callLine } from "./call-line.ts";
import { asFields } from "./fields.ts";
import { headline } from "./text.ts";

export type WaitKind = "call" | "question" | "plan";

/** The parts of an approval that say what is asked. */
export interface Asked {
  kind: WaitKind;
  tool: string;
  input: unknown;
}

export interface Question {
  question: string;
  options: string[];
}

/** Reads the input of an `ask_user` call. */
export function questionOf(input: unknown): Question {
  const { question, options } = asFields(input);
  return { question: String(question ?? ""), options: Array.isArray(options) ? options.map(String) : [] };
}

/** Reads the input of a `submit_plan` call. */
export const planOf = (input: unknown): string => String(asFields(input).plan ?? "");

/** Returns one line of plain text that says what is asked, for a list or a notification. */
export function askedLine(asked: Asked): string {
  if (asked.kind === "question") return headline(questionOf(asked.input).question, 200);
  return asked.kind === "plan" ? `Plan: ${headline(planOf(asked.input).replace(/^#+\s*/, ""), 200)}` : callLine(asked);
}
