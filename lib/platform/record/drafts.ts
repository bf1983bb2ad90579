import { sliceText } from "#core/cut.ts";
import { isDraftOf, type LiveOutput, type PlacedDelta, withDelta } from "#core/drafts.ts";
import { type CallRef, callKey, type Delta, type NewEvent } from "#core/events.ts";
import { type Bus, GAP } from "#platform/db/bus.ts";
import { mask, maskUnfinished } from "./mask.ts";

const FLUSH_MS = 50;
/** Keeps each message within the size that the bus can carry between nodes. */
const PIECE_LENGTH = 1000;
const PIECE = new RegExp(`.{1,${PIECE_LENGTH}}`, "gsu");

/** A stopped run keeps this many held characters. They reveal no secret, and are nearly always the end of a word. */
const HARMLESS_LENGTH = 3;

/** Carries a `ReaderRequest` to the attempt that holds the run's drafts. */
const readersTopic = (runId: string): string => `readers:${runId}`;
/** Published when an attempt begins, so that the run's readers join it. */
const attemptTopic = (runId: string): string => `attempt:${runId}`;

interface ReaderRequest {
  /** The reader's private topic. */
  reader: string;
  /** A reader is sent everything so far when it first joins, and whenever it asks for a resend. */
  action: "join" | "resend" | "leave";
}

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

/** Holds what one attempt has produced and not yet recorded, and sends it only to the readers who have joined. */
export class Drafts {
  private readonly bus: Bus;
  private readonly readers = new Set<string>();
  /** The text of the current step that is not yet published. */
  private pending: Delta[] = [];
  private timer: NodeJS.Timeout | undefined;
  private texts: Delta[] = [];
  private readonly outputs = new Map<string, LiveOutput>();
  private readonly callStarts = new Map<string, number>();
  readonly close: () => void;

  constructor(bus: Bus, runId: string) {
    this.bus = bus;
    this.close = bus.subscribe<ReaderRequest>(readersTopic(runId), (request) => this.answer(request));
    bus.publish(attemptTopic(runId));
  }

  private answer({ reader, action }: ReaderRequest): void {
    if (action === "leave") return void this.readers.delete(reader);
    if (action === "join" && this.readers.has(reader)) return;
    this.readers.add(reader);
    const updates = [...this.texts.flatMap((text) => piecesOf(text, 0)), ...this.outputs.values().map(shortened)];
    for (const update of updates) this.bus.publish(reader, update);
  }

  private send(update: Update): void {
    for (const reader of this.readers) this.bus.publish(reader, update);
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
      this.send(piece);
    }
  }

  setOutput({ step, callId }: CallRef, tail: string): void {
    const output = { step, callId, tail: mask(tail) };
    this.outputs.set(callKey(output), output);
    this.send(shortened(output));
  }

  /** Drops the drafts that a recorded event replaces. */
  settle(event: NewEvent): void {
    if (event.type === "tool_call" || event.type === "call_released") this.callStarts.set(callKey(event), Date.now());
    if (event.type === "tool_result") for (const map of [this.outputs, this.callStarts]) map.delete(callKey(event));
    if (event.type !== "text" && event.type !== "thinking" && event.type !== "retry") return;
    this.flush();
    if (event.type === "retry") this.pending = [];
    this.texts = this.texts.filter((text) => event.type !== "retry" && !isDraftOf(text, event.step, event.type));
  }

  /** Returns what would be lost if the run ended now. */
  unrecorded(): { texts: Delta[]; outputs: (LiveOutput & { ms: number })[] } {
    this.flush((held) => held.text.length <= HARMLESS_LENGTH);
    const now = Date.now();
    const outputs = [...this.outputs].map(([key, output]) => ({
      ...output,
      ms: now - (this.callStarts.get(key) ?? now),
    }));
    return { texts: this.texts, outputs };
  }
}

/** Calls the listener with a run's drafts so far, and then with each change. `resend` asks for all of them again. */
export function followDrafts(
  bus: Bus,
  runId: string,
  listener: (update: Update) => void,
): { resend(): void; stop(): void } {
  const reader = bus.newPrivateTopic();
  const request = (action: ReaderRequest["action"]): void => bus.publish(readersTopic(runId), { reader, action });
  const subscriptions = [
    bus.subscribe(reader, listener),
    ...[attemptTopic(runId), GAP].map((topic) => bus.subscribe(topic, () => request("join"))),
  ];
  request("join");
  return {
    resend: () => request("resend"),
    stop() {
      for (const unsubscribe of subscriptions) unsubscribe();
      request("leave");
    },
  };
}
