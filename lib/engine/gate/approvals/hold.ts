import { hash } from "node:crypto";
import type { CallRef } from "#core/events.ts";
import { newId } from "#core/ids.ts";
import { toStorableJson, toStorableText } from "#core/input.ts";
import type { Services } from "#core/services.ts";
import type { AttemptContext } from "#engine/runs/hooks.ts";
import { unpark } from "#engine/runs/waiting/park.ts";
import { waitLimitMs } from "#engine/runs/waiting/patience.ts";
import { audit } from "#platform/access/audit.ts";
import type { Db } from "#platform/db/driver.ts";
import type { Approval, ApprovalStatus } from "#platform/db/generated/client.ts";
import { lockRun } from "#platform/db/run-row.ts";
import { type Transaction, transaction } from "#platform/db/transaction.ts";
import { appendIn } from "#platform/record/append.ts";
import { maskAll } from "#platform/record/mask.ts";
import { WAITS_CHANGED } from "#platform/record/topics.ts";
import type { ApprovalQuestion, ToolCall } from "../policy.ts";
import { endPlanMode } from "./end-plan-mode.ts";
import { describeSecondPeople } from "./second-person.ts";

const hashSubjects = (about: readonly string[]): string[] => about.map((text) => hash("sha256", text, "base64url"));

/** Returns whether every one of these subjects has been approved for the rest of the thread. */
export async function isAllowedForThread(db: Db, threadId: string, about: readonly string[]): Promise<boolean> {
  const rows = await db.approval.findMany({
    where: { status: "allowed", forThread: true, run: { threadId } },
    select: { about: true },
  });
  const allowed = new Set(rows.flatMap((row) => row.about));
  return hashSubjects(about).every((subjectHash) => allowed.has(subjectHash));
}

/** Stores the approval request and sets the run's status to `waiting`, in one transaction. */
export async function holdCall(
  context: AttemptContext,
  call: ToolCall & CallRef,
  question: ApprovalQuestion,
): Promise<Approval> {
  const { run, attempt } = context;
  const { step, callId, tool } = call;
  const input = call.input ?? {};
  const { rule, kind } = question;
  const escalated = question.decision === "escalate";
  const reason = escalated
    ? `${question.reason} ${await describeSecondPeople(context, { ...run, requesterId: run.requester.id })}`
    : question.reason;
  const about = hashSubjects(question.about);
  const data = { id: newId("apr"), runId: run.id, kind, step, callId, tool, rule, reason, escalated, about, input };
  const expiresAt = new Date(Date.now() + (await waitLimitMs(context)));
  return transaction(context, async (tx) => {
    const events = [
      {
        type: "approval_requested" as const,
        step,
        callId,
        approval: data.id,
        reason,
        kind,
        ...(escalated && { escalated }),
      },
    ];
    if (!(await appendIn(tx, run.id, { events, attempt: attempt.number })))
      throw new Error("The run is no longer this worker's.");
    await tx.run.update({ where: { id: run.id }, data: { status: "waiting" } });
    const approval = await tx.approval.create({
      data: { ...JSON.parse(toStorableJson(maskAll(data))), expiresAt },
    });
    for (const hook of context.hooks.waiting) await hook(context, tx, approval);
    tx.publish(WAITS_CHANGED);
    return approval;
  });
}

export interface ApprovalAnswer {
  status: Exclude<ApprovalStatus, "pending">;
  by?: string;
  note?: string;
  forThread?: boolean;
}

/** Stores the answer to an approval. Returns false if the approval was already decided. */
export function answerApproval(services: Services, approval: Approval, answer: ApprovalAnswer): Promise<boolean> {
  return transaction(services, (tx) => answerApprovalIn(services, tx, approval, answer));
}

/** Like `answerApproval`, but inside a transaction. The run goes on once none of its approvals is pending. */
export async function answerApprovalIn(
  services: Services,
  tx: Transaction,
  { id, kind, runId, step, callId, escalated, rule }: Approval,
  { status, by, forThread, ...answer }: ApprovalAnswer,
): Promise<boolean> {
  const endsPlanMode = kind === "plan" && status === "allowed";
  const parentId = endsPlanMode && (await tx.run.findUniqueOrThrow({ where: { id: runId } })).parentId;
  if (parentId) await lockRun(tx, parentId);
  await lockRun(tx, runId);
  const note = answer.note && maskAll(toStorableText(answer.note));
  const { count } = await tx.approval.updateMany({
    where: { id, status: "pending" },
    data: { status, decidedBy: by, decidedAt: new Date(), note, forThread },
  });
  if (count === 0) return false;
  if (escalated && by) await audit(tx, { name: by }, "approvals.escalated", { run: runId, approval: id, rule, status });
  const decided = { step, callId, approval: id, status, by, forThread, answer: kind === "call" ? undefined : note };
  await appendIn(tx, runId, { events: [{ type: "approval_decided", ...decided }] });
  if (endsPlanMode) await endPlanMode(services, tx, runId, by ?? "Switchboard");
  const resumed = await tx.run.updateMany({
    where: { id: runId, status: "waiting", approvals: { none: { status: "pending" } } },
    data: { status: "running" },
  });
  if (resumed.count > 0) await unpark(services, tx, runId);
  tx.publish(WAITS_CHANGED);
  return true;
}
