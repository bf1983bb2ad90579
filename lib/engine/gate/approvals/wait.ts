import type { Mode } from "#core/constants.ts";
import { ofType } from "#core/events.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import type { AttemptContext } from "#engine/runs/hooks.ts";
import { watch } from "#platform/db/bus.ts";
import type { Approval } from "#platform/db/generated/client.ts";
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
  if (approval.expiresAt > new Date() && isApprovedBy(modeOf(approval.run))) {
    const changes = ofType(await readEvents(db, approval.runId, { types: ["mode_changed"] }), "mode_changed");
    await answerApproval(services, approval, { status: "allowed", by: changes.at(-1)?.by });
  }
  return undefined;
}

/**
 * Waits for the decision. Returns a message for the model if the call is denied or expires, and otherwise undefined.
 */
export async function waitForApproval(
  context: AttemptContext,
  isApprovedBy: ModeApproves,
  approval: Approval,
): Promise<string | undefined> {
  const expire = (): unknown =>
    answerApproval(context, approval, { status: "expired" }).catch(logError("could not expire an approval"));
  const timer = setTimeout(expire, Math.max(0, approval.expiresAt.getTime() - Date.now()));
  const poll = (): Promise<Approval | undefined> => readDecision(context, isApprovedBy, approval.id);
  const { status, decidedBy, note } = await watch(
    context.bus,
    runTopic(context.run.id),
    poll,
    context.attempt.signal,
  ).finally(() => clearTimeout(timer));
  if (status === "allowed") return undefined;
  if (status === "expired") return `${approval.reason} That needs a person's approval, and nobody answered in time.`;
  return `${decidedBy} denied this call${note ? `: ${note}` : "."}`;
}
