import { headline } from "#core/text.ts";
import type { WaitKind } from "#core/waiting.ts";
import type { RowOutcome } from "../list/row-actions.tsx";

export function approvalOutcome({
  kind = "call",
  status,
  by,
  forThread,
  note,
}: {
  kind?: WaitKind;
  status?: string;
  by?: string | null;
  forThread?: boolean;
  /** A question's answer, where nothing else on the page shows it. */
  note?: string | null;
} = {}): RowOutcome {
  const who = by ? ` by ${by}` : "";
  if (kind !== "call") {
    const [allowed, denied] = kind === "plan" ? ["Approved", "Sent back"] : ["Answered", "Declined"];
    const answer = kind === "question" && note ? `: ${headline(note)}` : "";
    if (status === "allowed") return { text: allowed + who + answer, tone: "good" };
    return { text: status === "denied" ? denied + who : "Not answered" };
  }
  if (status === "allowed") return { text: `Allowed${forThread ? " for this thread" : ""}${who}`, tone: "good" };
  if (status === "denied") return { text: `Denied${who}`, tone: "bad" };
  return { text: "Not answered, so it never ran" };
}
