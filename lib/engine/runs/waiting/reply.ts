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
  // Without the lock, a question that is asked at this moment would not see the message, nor the message the question.
  await lockRun(tx, run.id);
  const open = await tx.approval.findFirst({
    where: {
      status: "pending",
      kind: { not: "call" },
      expiresAt: { gt: new Date() },
      // A run that is stopping could not act on an answer, so the message is left to start the thread's next run.
      run: { stop: null, ...(run.kind === "workflow" ? { parentId: run.id } : { id: run.id }) },
    },
    orderBy: { id: "asc" },
  });
  if (!open) return false;
  const status = open.kind === "question" ? "allowed" : "denied";
  return answerApprovalIn(context, tx, open, { status, by: context.actor.name, note: text });
}
