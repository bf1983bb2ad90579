import type { Delta } from "#core/events.ts";
import type { Bus } from "#platform/db/bus.ts";
import { mask } from "#platform/record/mask.ts";
import { deltaTopic } from "#platform/record/topics.ts";

const FLUSH_MS = 50;
/** Keeps one message within what the bus carries between nodes. */
const PIECE = /.{1,1000}/gsu;

/** Publishes the model's text as it streams, a few words at a time. */
export function deltaPublisher(bus: Bus, runId: string): { add(delta: Delta): void; flush(): void } {
  let held: Delta | undefined;
  function flush(): void {
    for (const text of mask(held?.text ?? "").match(PIECE) ?? []) bus.publish(deltaTopic(runId), { ...held, text });
    held = undefined;
  }
  return {
    flush,
    add({ step, kind, text }) {
      if (held?.step !== step || held.kind !== kind) flush();
      if (!held) setTimeout(flush, FLUSH_MS);
      held = { step, kind, text: (held?.text ?? "") + text };
    },
  };
}
