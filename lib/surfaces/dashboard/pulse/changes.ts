import { isLive } from "#core/constants.ts";
import type { Mark } from "./board.ts";

/** What a page can ask to be drawn again for. `own` is any run that the viewer asked for. */
export type Subject = "own" | "approvals" | `${"run" | "thread" | "children"}:${string}`;

export const stateOf = ({ id, status, held }: Mark): string => `${id} ${status} ${held}`;

/** What the runs that differ between two boards belong to. */
export function changesBetween(before: Mark[], after: Mark[], viewer: string): Subject[] {
  const [old, now] = [new Set(before.map(stateOf)), new Set(after.map(stateOf))];
  const changed = [
    // One that had ended has only grown too old for the board.
    ...before.filter((mark) => !now.has(stateOf(mark)) && isLive(mark.status)),
    ...after.filter((mark) => !old.has(stateOf(mark))),
  ];
  const subjects = new Set<Subject>();
  for (const { id, threadId, parentId, requesterId, held } of changed) {
    subjects.add(`run:${id}`).add(`thread:${threadId}`);
    if (parentId) subjects.add(`children:${parentId}`);
    if (requesterId === viewer) subjects.add("own");
    if (held.length > 0) subjects.add("approvals");
  }
  return [...subjects];
}
