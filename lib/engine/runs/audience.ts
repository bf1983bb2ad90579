import { AppError } from "#core/errors.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Audience, Run } from "#platform/db/generated/client.ts";

/** For a run of each audience, the earlier runs whose turns it may be given. */
const READABLE: Record<Audience, Audience[]> = {
  thread: ["thread", "both", "forge"],
  both: ["both", "forge"],
  forge: ["forge"],
};

export function readableBy(audience: Audience): Audience[] {
  return READABLE[audience];
}

/**
 * The history, and so the workspace, of the runs that a forge asks for in a thread that began elsewhere. They share
 * the thread's branch, but not the files that it never pushed. No thread's id has a dot, so this is no other thread's.
 */
export function forgeHistoryOf(threadId: string): string {
  return `${threadId}.forge`;
}

/**
 * Whether a run must not be given its messages' background, such as a Slack thread's earlier messages. A child's
 * background is written by the server, for the child's own audience.
 */
export function hidesBackground({ audience, parentId }: Pick<Run, "audience" | "parentId">): boolean {
  return audience === "both" && parentId === null;
}

/** Call this before a run is given its tools and history, if it turns out that its result will be posted on a forge. */
export async function widenAudience(db: DbClient, id: string): Promise<void> {
  await db.run.updateMany({ where: { id, audience: "thread" }, data: { audience: "both" } });
}

/** A run has one reply, so it cannot take messages both from a forge and from inside the team. */
export function requireSameAudience(live: Pick<Run, "audience">, audience: Audience): void {
  if ((live.audience === "forge") === (audience === "forge")) return;
  throw new AppError(
    "conflict",
    audience === "forge"
      ? "A run that was started elsewhere is working on this branch. Ask again when it has ended."
      : "This thread's live run posts its reply on an issue or pull request. Comment there to steer it, or ask again when it has ended.",
  );
}
