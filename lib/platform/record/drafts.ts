import { sliceText } from "#core/cut.ts";
import { isDraftOf, type LiveOutput, type PlacedDelta, withDelta } from "#core/drafts.ts";
import { type CallRef, callKey, type Delta, type NewEvent } from "#core/events.ts";
import { newId } from "#core/ids.ts";
import type { Bus } from "#platform/db/bus.ts";
import { mask, maskUnfinished } from "./mask.ts";
import { deltaTopic } from "./topics.ts";

const FLUSH_MS = 50;
/** Keeps each message within the size that the bus can carry between nodes. */
const PIECE_LENGTH = 1000;
const PIECE = new RegExp(`.{1,${PIECE_LENGTH}}`, "gsu");

/** A stopped run keeps this many held characters. They reveal no secret, and are nearly always the end of a word. */
const HARMLESS_LENGTH = 3;

const outputTopic = (runId: string): string => `output:${runId}`;
/** Carries the topic of a new reader, who is then sent everything so far. */
const joinTopic = (runId: string): string => `join:${runId}`;

type Update = PlacedDelta | LiveOutput;

function piecesOf(delta: Delta, start: number): PlacedDelta[] {
  let at = start;
  return (delta.text.match(PIECE) ?? []).map((text) => {
    at += text.length;
    return { ...delta, text, at: at - text.length };
  });
}

const shortened = (output: LiveOutput): LiveOutput => ({
  ...output,
  tail: sliceText(output.tail, Math.max(0, output.tail.length - PIECE_LENGTH), output.tail.length),
});

/** Holds and publishes what one attempt has produced and not yet recorded. */
export class Drafts {
  private readonly bus: Bus;
  private readonly runId: string;
  /** The text of the current step that is not yet published. */
  private pending: Delta[] = [];
  private timer: NodeJS.Timeout | undefined;
  private texts: Delta[] = [];
  private readonly outputs = new Map<string, LiveOutput>();
  readonly close: () => void;

  constructor(bus: Bus, runId: string) {
    this.bus = bus;
    this.runId = runId;
    this.close = bus.subscribe<string>(joinTopic(runId), (reader) => {
      const updates = [...this.texts.flatMap((text) => piecesOf(text, 0)), ...this.outputs.values().map(shortened)];
      for (const update of updates) bus.publish(reader, update);
    });
  }

  /** Publishes the model's text as it streams, a few words at a time. */
  addText({ step, kind, text }: Delta): void {
    // Text that an earlier step left unfinished will never be recorded.
    if (this.pending[0]?.step !== step) this.pending = [];
    const draft = this.pending.find((each) => each.kind === kind);
    if (draft) draft.text += text;
    else this.pending.push({ step, kind, text });
    this.timer ??= setTimeout(() => this.flush(), FLUSH_MS);
  }

  /** Publishes the rest of a text that the model has finished. */
  endText({ step, kind }: Omit<Delta, "text">): void {
    this.flush((held) => isDraftOf(held, step, kind));
  }

  /** Publishes the pending text. An end that may be the start of a secret waits for more, unless `isFinal` says so. */
  private flush(isFinal: (held: Delta) => boolean = () => false): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    for (const draft of this.pending) {
      const { shown, held } = maskUnfinished(draft.text);
      const rest = isFinal({ ...draft, text: held }) ? mask(held) : "";
      draft.text = rest ? "" : held;
      this.publish({ ...draft, text: shown + rest });
    }
  }

  private publish(delta: Delta): void {
    this.texts = this.texts.filter(({ step }) => step === delta.step);
    const start = this.texts.find((text) => isDraftOf(text, delta.step, delta.kind))?.text.length ?? 0;
    for (const piece of piecesOf(delta, start)) {
      this.texts = withDelta(this.texts, piece);
      this.bus.publish(deltaTopic(this.runId), piece);
    }
  }

  setOutput({ step, callId }: CallRef, tail: string): void {
    const output = { step, callId, tail: mask(tail) };
    this.outputs.set(callKey(output), output);
    this.bus.publish(outputTopic(this.runId), shortened(output));
  }

  /** Drops the drafts that a recorded event replaces. */
  settle(event: NewEvent): void {
    if (event.type === "tool_result") this.outputs.delete(callKey(event));
    if (event.type !== "text" && event.type !== "thinking" && event.type !== "retry") return;
    this.flush();
    if (event.type === "retry") this.pending = [];
    this.texts = this.texts.filter((text) => event.type !== "retry" && !isDraftOf(text, event.step, event.type));
  }

  /** Returns what would be lost if the run ended now. */
  unrecorded(): { texts: Delta[]; outputs: LiveOutput[] } {
    this.flush((held) => held.text.length <= HARMLESS_LENGTH);
    return { texts: this.texts, outputs: [...this.outputs.values()] };
  }
}

/** Calls the listener with a run's drafts so far, and then with each change. `resend` asks for all of them again. */
export function followDrafts(
  bus: Bus,
  runId: string,
  listener: (update: Update) => void,
): { resend(): void; stop(): void } {
  const reader = newId("reader");
  const stops = [reader, deltaTopic(runId), outputTopic(runId)].map((topic) => bus.subscribe(topic, listener));
  const resend = (): void => bus.publish(joinTopic(runId), reader);
  resend();
  return {
    resend,
    stop() {
      for (const stop of stops) stop();
    },
  };
}
