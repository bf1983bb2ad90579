import type { RowOutcome } from "../list/row-actions.tsx";

export function approvalOutcome({
  status,
  by,
  forThread,
}: {
  status?: string;
  by?: string | null;
  forThread?: boolean;
} = {}): RowOutcome {
  const who = by ? ` by ${by}` : "";
  if (status === "allowed") return { text: `Allowed${forThread ? " for this thread" : ""}${who}`, tone: "good" };
  if (status === "denied") return { text: `Denied${who}`, tone: "bad" };
  return { text: "Not answered, so it never ran" };
}
