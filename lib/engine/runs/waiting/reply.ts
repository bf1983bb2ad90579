import type { Context } from "#core/command.ts";
import { answerApprovalIn } from "#engine/gate/approvals/hold.ts";
import type { Run } from "#platform/db/generated/client.ts";
import { lockRun } from "#platform/db/run-row.ts";
import type { Transaction } from "#platform/db/transaction.ts";

/**
 * Gives a message to the run's open question as its answer, or to its plan as comments. A workflow's questions are
 * those of its children. Returns false if nothing was waiting for a message.
 */
export async function replyToWait(context: Context, tx: Transaction, run: Run, text: string): Promise<boolean> {
  // A repeated alert comes in its owner's name, but nobody has read the question.
  if (context.surface === "trigger") return false;
  // Without the lock, a question that is asked at this moment would not see the message, nor the message the question.
  await lockRun(tx, run.id);
  const open = await tx.approval.findFirst({
    where: {
      status: "pending",
      kind: { not: "call" },
      expiresAt: { gt: new Date() },
      run: run.kind === "workflow" ? { parentId: run.id } : { id: run.id },
    },
    orderBy: { id: "asc" },
  });
  if (!open) return false;
  const status = open.kind === "question" ? "allowed" : "denied";
  return answerApprovalIn(context, tx, open, { status, by: context.actor.name, note: text });
}
