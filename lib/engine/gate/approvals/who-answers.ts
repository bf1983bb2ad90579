import type { Actor } from "#core/command.ts";
import { isClosedTo, type WrittenRun } from "#engine/runs/sole-author.ts";
import { mayControl, type RunAccess, visibleRuns } from "#platform/access/visibility.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Approval, Prisma } from "#platform/db/generated/client.ts";
import { mayBeSecondPerson } from "./second-person.ts";

/** Returns a filter for the questions, plans and held calls that are open, in runs that the actor can see. */
export function openApprovals(actor: Actor): Prisma.ApprovalWhereInput {
  return { status: "pending", expiresAt: { gt: new Date() }, run: visibleRuns(actor) };
}

/** Whether the actor can let the run go on: answer its question, approve its plan, or allow its call. */
export async function mayAllow(
  db: DbClient,
  actor: Actor,
  { kind, escalated, run }: Pick<Approval, "kind" | "escalated"> & { run: RunAccess & WrittenRun },
): Promise<boolean> {
  if (escalated) return mayBeSecondPerson(db, actor, run);
  return mayControl(actor, run) && !(kind === "question" && (await isClosedTo(db, actor, run)));
}
