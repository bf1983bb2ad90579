import type { RunEvent } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { watch } from "#platform/db/bus.ts";
import { readEvents } from "#platform/record/read.ts";
import { controlTopic } from "#platform/record/topics.ts";
import type { Dialogue } from "./dialogue.ts";
import type { Attempt } from "./live.ts";

export function askToStop({ writeUp }: Dialogue): void {
  writeUp.announce("You have been asked to stop.");
  writeUp.turnToolsOff();
}

/**
 * Acts on what is added to a live run's record: follow-ups, stops and modes. All but a stop wait
 * until the attempt is `prepared`. Rejects when it ends.
 */
export function followControls(
  { db, bus }: Services,
  attempt: Attempt,
  dialogue: Dialogue,
  prepared: Promise<void>,
): Promise<unknown> {
  const { run } = attempt;
  let after = attempt.row.lastSeq;
  // A run that is still waiting for its repo has nothing to write up.
  let hasBegun = attempt.row.modelCalls > 0;
  prepared.then(() => {
    hasBegun = true;
  });
  function apply(event: RunEvent): void {
    // With tools off a follow-up could not be acted on. It waits, and starts the thread's next run.
    if (event.type === "message" && !dialogue.writeUp.words) dialogue.send(event);
    if (event.type === "mode_changed") run.mode = event.mode;
    if (event.type === "stop_requested") askToStop(dialogue);
  }
  async function look(): Promise<undefined> {
    for (const event of await readEvents(db, run.id, {
      after,
      own: true,
      types: ["message", "mode_changed", "stop_requested"],
    })) {
      after = event.seq;
      if (event.type === "stop_requested" && (event.mode === "hard" || !hasBegun)) attempt.end({ status: "stopped" });
      prepared.then(() => run.signal.aborted || apply(event));
    }
  }
  return watch(bus, controlTopic(run.id), look, run.signal);
}
