import type { RowOutcome } from "../list/row-actions.tsx";

export function outcomeOf(status: string, by?: string | null): RowOutcome {
  if (status === "allowed") return { text: by ? `Allowed by ${by}` : "Allowed", tone: "good" };
  if (status === "denied") return { text: by ? `Denied by ${by}` : "Denied", tone: "bad" };
  return { text: "Not answered, so it never ran" };
}
