import { isLive } from "#core/constants.ts";
import type { BoardEntry } from "./board.ts";

/** A kind of change that a page can refresh on. `own` means any run that the viewer requested. */
export type Subject = "own" | "approvals" | "inbox" | "scheduled" | `${"run" | "thread" | "children"}:${string}`;

export const entryFingerprint = ({ id, status, held }: BoardEntry): string => `${id} ${status} ${held}`;

/** Returns the subjects affected by the runs that differ between two boards. */
export function changesBetween(before: BoardEntry[], after: BoardEntry[], viewer: string): Subject[] {
  const [old, now] = [new Set(before.map(entryFingerprint)), new Set(after.map(entryFingerprint))];
  const changed = [
    // An ended run that leaves the board has not changed. It is just no longer among the newest.
    ...before.filter((mark) => !now.has(entryFingerprint(mark)) && isLive(mark.status)),
    ...after.filter((mark) => !old.has(entryFingerprint(mark))),
  ];
  const subjects = new Set<Subject>();
  for (const { id, threadId, parentId, requesterId, surface, held } of changed) {
    subjects.add(`run:${id}`).add(`thread:${threadId}`);
    if (parentId) subjects.add(`children:${parentId}`);
    if (requesterId === viewer) subjects.add("own");
    if (surface === "schedule") subjects.add("scheduled");
    if (held.length > 0) subjects.add("approvals");
  }
  return [...subjects];
}
