import type { Mode } from "#core/constants.ts";
import { type CallRef, ofType } from "#core/events.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import type { AttemptContext } from "#engine/runs/hooks.ts";
import { watch } from "#platform/db/bus.ts";
import type { Approval } from "#platform/db/generated/client.ts";
import { retryOutage } from "#platform/db/retry.ts";
import { modeOf } from "#platform/db/run-row.ts";
import { readEvents } from "#platform/record/read.ts";
import { runTopic } from "#platform/record/topics.ts";
import { answerApproval } from "./hold.ts";

/** Returns whether a mode lets the held call run without asking. */
type ModeApproves = (mode: Mode) => boolean;

/**
 * Returns the approval if it is decided. Switching to a mode that would not have asked counts as an approval by the
 * user who switched.
 */
async function readDecision(services: Services, isApprovedBy: ModeApproves, id: string): Promise<Approval | undefined> {
  const { db } = services;
  // Read the mode from the database, because this worker may not have heard of a very recent change.
  const approval = await db.approval.findUniqueOrThrow({ where: { id }, include: { run: { select: { mode: true } } } });
  if (approval.status !== "pending") return approval;
  if (approval.expiresAt <= new Date()) await answerApproval(services, approval, { status: "expired" });
  else if (isApprovedBy(modeOf(approval.run))) {
    const changes = ofType(await readEvents(db, approval.runId, { types: ["mode_changed"] }), "mode_changed");
    await answerApproval(services, approval, { status: "allowed", by: changes.at(-1)?.by });
  } else return undefined;
  return db.approval.findUniqueOrThrow({ where: { id } });
}

/** Waits until the approval is decided or has expired, and returns it. */
export async function waitForApproval(
  context: AttemptContext,
  call: CallRef & { within?: CallRef },
  isApprovedBy: ModeApproves,
  approval: Approval,
): Promise<Approval> {
  const { bus, run, attempt } = context;
  const poll = (): Promise<Approval | undefined> => readDecision(context, isApprovedBy, approval.id);
  // A run that resumes with its answer must not count as idle, or it could be parked again.
  const decided = await retryOutage(context, poll);
  if (decided) return decided;
  const expire = (): unknown =>
    answerApproval(context, approval, { status: "expired" }).catch(logError("could not expire an approval"));
  const timer = setTimeout(expire, Math.max(0, approval.expiresAt.getTime() - Date.now()));
  const watching = watch(bus, runTopic(run.id), poll, attempt.signal).finally(() => clearTimeout(timer));
  return attempt.activity.whileHeld(call, watching);
}

/** Returns what the model is told if the approval was denied or has expired. */
export function explainDenial({ kind, status, reason, decidedBy, note }: Approval): string | undefined {
  if (status === "allowed") return undefined;
  const ending = note ? `: ${note}` : ".";
  if (status === "expired")
    return {
      call: `${reason} That needs a person's approval, and nobody answered in time.`,
      question: "Nobody answered in time. Do what does not depend on the answer, and say what you still need to know.",
      plan: "Nobody approved the plan in time, so you are still in plan mode. Reply with the plan, and end there.",
    }[kind];
  return {
    call: `${decidedBy} denied this call${ending}`,
    question: `${decidedBy} declined to answer${ending}`,
    plan: `${decidedBy} sent the plan back${ending}\nYou are still in plan mode. Submit a revised plan, unless they want none.`,
  }[kind];
}
