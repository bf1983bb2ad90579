// The driver for an ordinary run, whose conversation is on one of this node's harness hosts.
import { callKey, ofType } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { harnessFor } from "#engine/harness/harnesses.ts";
import { resolveUnder } from "#platform/config/resolve.ts";
import { type Attempt, runAttempt } from "./attempt/attempt.ts";
import { loadHistory } from "./attempt/history.ts";
import { buildInstructions, buildPreface } from "./attempt/instructions.ts";
import { type PreparedAttempt, prepareAttempt } from "./attempt/prepare.ts";
import { closeCall, openCalls } from "./calls.ts";
import { finishAfterOutage } from "./finish.ts";
import type { RunDriver } from "./lifecycle.ts";
import { claim, releaseClaim } from "./queue/claim.ts";
import type { RunRow } from "./view.ts";
import { describeParking, findParking, parkIfWaiting } from "./waiting/park.ts";

const MAX_HOST_LOSSES = 12;
/** A host that carried no other run can only have been crashed by this one. */
const MAX_HOST_LOSSES_ALONE = 4;

const RESUME_MESSAGE =
  "This run was interrupted and has been resumed. Background processes were stopped. Go on from where you were.";

const AFTER_WAIT_MESSAGE = "The wait is over, and its outcome is the result above. Go on from there.";

/** Makes one attempt after another, for as long as only the host is lost. */
export const driveHosted: RunDriver = async (services, first, shutdown) => {
  let losses = 0;
  let lossesAlone = 0;
  let wasParked = false;
  for (let next: RunRow | undefined = first; next; next = await claim(services, next.id, next)) {
    const row = next;
    if ((row.status === "waiting" || wasParked) && (await parkIfWaiting(services, row))) return true;
    // One loss proves nothing. After more, the run is kept away from runs that have had none.
    const suspicion = Math.max(0, losses - 1);
    let end = await runAttempt(services, row, { shutdown, suspicion }, (attempt) => start(services, attempt, row));
    // The next claim parks the run, unless its answer has just come.
    wasParked = end === "parked";
    if (end === "parked") continue;
    if (end === "released") {
      await releaseClaim(services, row);
      return false;
    }
    if (end === "host-lost" || end === "host-lost-alone") {
      losses++;
      if (end === "host-lost-alone") lossesAlone++;
      if (lossesAlone < MAX_HOST_LOSSES_ALONE && losses < MAX_HOST_LOSSES) continue;
      end = { status: "failed", error: `The ${row.harness} host stopped ${losses} times during this run.` };
    }
    if (await finishAfterOutage(services, row, end)) return true;
  }
  return false;
};

async function start(services: Services, attempt: Attempt, row: RunRow): Promise<void> {
  const prepared = await prepareAttempt(services, attempt, row);
  const { context, dialogue, events } = prepared;
  const { run, layers, workspace } = context;
  const { session } = dialogue;
  const isFirstTurn = ofType(events, "delivered").length === 0;
  dialogue.start(isFirstTurn ? await buildPreface(context, run.request) : undefined);

  await settleOpenCalls(prepared);
  const [{ entries, endsWithAnswer }, instructions] = await Promise.all([
    loadHistory(services, attempt, row, harnessFor(run.harness, resolveUnder(layers, run.harness))),
    buildInstructions(context, prepared.gate),
  ]);
  // An earlier attempt may have been cut off after the model had stopped.
  if (!session.hasUnseenMessages && (endsWithAnswer || session.reply.isCut)) await dialogue.conclude();

  // On a first turn the preface has the notice. After a cut-off answer it would start a new answer, and lose that part.
  const notice = isFirstTurn || session.reply.isCut ? undefined : await workspace?.notice;
  attempt.signal.throwIfAborted();
  const parking = findParking(events);
  const goOn = dialogue.writeUp.request ?? (parking ? AFTER_WAIT_MESSAGE : RESUME_MESSAGE);
  const parts = [
    !session.hasUnseenMessages && goOn,
    parking && describeParking(parking, run.preset.identity === "read"),
    notice,
  ].filter(Boolean);
  if (parts.length > 0) dialogue.say(parts.join("\n\n"));
  await dialogue.open({ instructions, entries });
}

/**
 * Closes the calls that an earlier attempt left open. A call that was held and never ran goes on waiting for its answer,
 * and one that was parked with a child goes on following it.
 */
async function settleOpenCalls({ context, gate, events }: PreparedAttempt): Promise<void> {
  const { db, run, attempt } = context;
  const released = new Set(ofType(events, "call_released").map(callKey));
  const following = new Set(ofType(events, "parked").flatMap((parked) => parked.following.map(callKey)));
  for (const call of openCalls(events)) {
    if (following.has(callKey(call))) {
      await gate.resume(call);
      continue;
    }
    const where = { runId: run.id, step: call.step, callId: call.callId };
    const approval = released.has(callKey(call)) ? null : await db.approval.findFirst({ where });
    await (approval ? gate.release(call, approval) : attempt.record(closeCall(call, events)));
  }
}
