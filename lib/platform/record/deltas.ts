import type { Delta } from "#core/events.ts";
import type { Bus } from "#platform/db/bus.ts";
import { mask } from "./mask.ts";
import { deltaTopic } from "./topics.ts";

const FLUSH_MS = 50;
/** Keeps each message within the size that the bus can carry between nodes. */
const PIECE = /.{1,1000}/gsu;

/** Publishes the model's text as it streams, a few words at a time. */
export class DeltaPublisher {
  private readonly bus: Bus;
  private readonly topic: string;
  private buffered: Delta | undefined;

  constructor(bus: Bus, runId: string) {
    this.bus = bus;
    this.topic = deltaTopic(runId);
  }

  add({ step, kind, text }: Delta): void {
    if (this.buffered?.step !== step || this.buffered.kind !== kind) this.flush();
    if (!this.buffered) setTimeout(() => this.flush(), FLUSH_MS);
    this.buffered = { step, kind, text: (this.buffered?.text ?? "") + text };
  }

  flush(): void {
    const { buffered } = this;
    this.buffered = undefined;
    for (const text of mask(buffered?.text ?? "").match(PIECE) ?? [])
      this.bus.publish(this.topic, { ...buffered, text });
  }
}
