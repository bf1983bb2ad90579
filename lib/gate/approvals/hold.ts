import type { CallRef } from "#core/events.ts";
import { newId } from "#core/ids.ts";
import { storableJson } from "#core/input.ts";
import type { LiveRun } from "#core/live-run.ts";
import { logged } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { watch } from "#db/bus.ts";
import type { Approval, ApprovalStatus } from "#db/generated/client.ts";
import { appendIn } from "#record/append.ts";
import { announce, runTopic } from "#record/topics.ts";
import type { ToolCall } from "../policy.ts";

const ANSWER_WITHIN_MS = 10 * 60_000;

export async function holdCall(
  { db, bus }: Services,
  run: LiveRun,
  call: ToolCall & CallRef,
  question: { rule: string; reason: string },
): Promise<Approval> {
  const { step, callId, tool } = call;
  const { rule, reason } = question;
  const data = { id: newId("apr"), runId: run.id, step, callId, tool, rule, reason, input: call.input ?? {} };
  const approval = await db.$transaction(async (tx) => {
    const events = [{ type: "approval_requested" as const, step, callId, approval: data.id, reason }];
    if (!(await appendIn(tx, run.id, { events, attempt: run.attempt })))
      throw new Error("The run is no longer this worker's.");
    await tx.run.update({ where: { id: run.id }, data: { status: "waiting" } });
    return tx.approval.create({
      data: { ...JSON.parse(storableJson(data)), expiresAt: new Date(Date.now() + ANSWER_WITHIN_MS) },
    });
  });
  announce(bus, run.id);
  return approval;
}

export interface Answer {
  status: Exclude<ApprovalStatus, "pending">;
  by?: string;
  note?: string;
  forThread?: boolean;
}

/** False if it had been answered already. */
export async function answerApproval(
  { db, bus }: Services,
  { id, runId, step, callId }: Approval,
  answer: Answer,
): Promise<boolean> {
  const { status, by, note, forThread } = answer;
  const answered = await db.$transaction(async (tx) => {
    await tx.$executeRaw`SELECT 1 FROM runs WHERE id = ${runId} FOR UPDATE`;
    const { count } = await tx.approval.updateMany({
      where: { id, status: "pending" },
      data: { status, decidedBy: by, note, forThread },
    });
    if (count === 0) return false;
    await appendIn(tx, runId, {
      events: [{ type: "approval_decided", step, callId, approval: id, status, by, forThread }],
    });
    await tx.run.updateMany({
      where: { id: runId, status: "waiting", approvals: { none: { status: "pending" } } },
      data: { status: "running" },
    });
    return true;
  });
  announce(bus, runId);
  return answered;
}

/** Waits for the answer. Resolves to the words for the model if it is no, and to nothing if the call may run. */
export async function awaitAnswer(
  services: Services,
  approval: Approval,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { db, bus } = services;
  const expire = (): unknown =>
    answerApproval(services, approval, { status: "expired" }).catch(logged("could not expire an approval"));
  const timer = setTimeout(expire, approval.expiresAt.getTime() - Date.now());
  const look = async (): Promise<Approval | undefined> =>
    (await db.approval.findFirst({ where: { id: approval.id, status: { not: "pending" } } })) ?? undefined;
  const { status, decidedBy, note } = await watch(bus, runTopic(approval.runId), look, signal).finally(() =>
    clearTimeout(timer),
  );
  if (status === "allowed") return undefined;
  if (status === "expired") return `${approval.reason} That needs a person's approval, and nobody answered in time.`;
  return `${decidedBy} denied this call${note ? `: ${note}` : "."}`;
}
