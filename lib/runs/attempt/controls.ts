import type { RunEvent } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { watch } from "#db/bus.ts";
import { readEvents } from "#record/read.ts";
import { controlTopic } from "#record/topics.ts";
import type { Dialogue } from "./dialogue.ts";
import type { Attempt } from "./live.ts";

const WRITE_UP =
  "You have been asked to stop. Tools are off now. Write up what you did, what you found and what is left.";

export function stopAttempt({ run, end }: Attempt, dialogue: Dialogue, mode: string): void {
  if (mode === "hard") end({ status: "stopped" });
  else if (!run.toolsOff) {
    run.toolsOff = WRITE_UP;
    dialogue.say(WRITE_UP);
  }
}

/** Acts on what people add to a live run's record after `seq`: follow-ups, stops and modes. Rejects when the attempt ends. */
export function followControls(
  { db, bus }: Services,
  attempt: Attempt,
  dialogue: Dialogue,
  seq: number,
): Promise<unknown> {
  const { run } = attempt;
  function apply(event: RunEvent): void {
    seq = event.seq;
    if (event.type === "message") dialogue.send(event);
    if (event.type === "mode_changed") run.mode = event.mode;
    if (event.type === "stop_requested") stopAttempt(attempt, dialogue, event.mode);
  }
  const look = async (): Promise<undefined> =>
    void (await readEvents(db, run.id, { after: seq, types: ["message", "mode_changed", "stop_requested"] })).forEach(
      apply,
    );
  return watch(bus, controlTopic(run.id), look, run.signal);
}
