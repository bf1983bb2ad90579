import { AppError } from "#core/errors.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Audience, Run } from "#platform/db/generated/client.ts";
import { presetOf } from "#platform/db/run-row.ts";

/** For a run of each audience, the earlier runs whose turns it may be given. */
export const READABLE_BY: Record<Audience, Audience[]> = {
  thread: ["thread", "both", "forge"],
  both: ["both", "forge"],
  forge: ["forge"],
};

/**
 * Returns the keys of a thread's histories, and so of its workspaces. The runs that a forge asks for and those from
 * inside the team share the thread's branch, but not the files that they never pushed. The side that began the thread
 * has the thread's id as its key. No thread's id has a dot, so the other keys are no other thread's.
 */
export function historiesOf(history: string): Record<"first" | "forge" | "team", string> {
  const first = history.replace(/\..*/, "");
  return { first, forge: `${first}.forge`, team: `${first}.team` };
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

/** A mention that asks for a change must not be swallowed by a run that cannot make it. */
export function requireMayWrite(live: Pick<Run, "agent" | "preset">): void {
  if (presetOf(live).identity === "write") return;
  throw new AppError(
    "conflict",
    `The ${live.agent} agent is still working here, and it cannot make changes. Ask again when it has replied.`,
  );
}
