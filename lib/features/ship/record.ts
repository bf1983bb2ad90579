import { type EventData, type NewEvent, ofType, type RunEvent } from "#core/events.ts";

const MAX_ROUNDS = 3;

export type Role = "coding" | "review";

/** What the coder has pushed to one repo. */
export type Change = { repo: string; branch: string; head: string };

declare module "#core/events.ts" {
  interface EventData {
    /**
     * A ship run started a child run. This is written in the child's transaction, so neither exists without the other.
     */
    ship_step: {
      round: number;
      role: Role;
      /** Set on a coding round that is to fix failing checks of an approved commit. */
      forChecks?: boolean;
      /** On a review: every repo's change. Each is judged by a reviewer of its own. */
      changes?: Change[];
      /** On a review: the repo that it judges, if there are several. */
      repo?: string;
      /** On a review: the changes that are reviewed after this one, in the same round. */
      waiting?: Change[];
    };
  }
}

type Step = EventData["ship_step"];

/** Whether the review rounds are used up. The count restarts at each message from a user. */
export function isOutOfRounds(events: readonly RunEvent[]): boolean {
  const since = events.slice(events.findLastIndex(({ type }) => type === "delivered") + 1);
  return (
    ofType(since, "ship_step").filter(({ role, waiting }) => role === "review" && !waiting?.length).length >= MAX_ROUNDS
  );
}

const label = ({ round, role, repo }: Step): string =>
  `Round ${round}: ${role === "review" ? "review" : round === 1 ? "code" : "fix"}${repo ? ` of ${repo}` : ""}`;

export function progressChecklist(events: readonly RunEvent[], doing?: string): NewEvent {
  const done = ofType(events, "ship_step").map((step) => ({ text: label(step), status: "done" as const }));
  return { type: "checklist", items: doing ? [...done, { text: doing, status: "doing" }] : done };
}

export function lastChecklistItem(events: readonly RunEvent[]): string | undefined {
  return ofType(events, "checklist").at(-1)?.items.at(-1)?.text;
}

/** Returns the events to record when the next child run starts. */
export function stepEvents(events: readonly RunEvent[], next: Omit<Step, "round">): NewEvent[] {
  const round = (ofType(events, "ship_step").at(-1)?.round ?? 0) + (next.role === "coding" ? 1 : 0);
  const step = { round, ...next };
  return [{ type: "ship_step", ...step }, { type: "note", text: label(step) }, progressChecklist(events, label(step))];
}

export const deliveredEvent = ({ id }: { id: string }): NewEvent => ({ type: "delivered", id });
