import type { LiveOutput } from "#core/drafts.ts";
import { callKey, type Delta, ofType, type RunEvent } from "#core/events.ts";
import type { ShownEvent } from "#surfaces/dashboard/run/truncate.ts";
import { stepCalls } from "./step-calls.ts";

/** A tool call with its result, refusals and approval. */
export interface Call {
  event: RunEvent<"tool_call">;
  result?: RunEvent<"tool_result">;
  /** The end of what a command that is still running has printed. */
  printed?: string;
  refusals: RunEvent<"tool_refused">[];
  /** What it changed, in each repo. */
  changes: RunEvent<"files_changed">[];
  asked?: RunEvent<"approval_requested">;
  decided?: RunEvent<"approval_decided">;
  /** The steps of the subagent that this call started. */
  steps: Item[];
  cut: boolean;
}

export interface Step {
  kind: "step";
  key: string;
  /** Undefined until the step's first event is recorded. */
  seq?: number;
  thinking: string;
  text: string;
  /** Whether the thinking or the text is still streaming. */
  streaming?: Delta["kind"];
  calls: Call[];
  modelCall?: RunEvent<"model_call">;
  /** True for a subagent's step whose parent call is not on this page. */
  orphaned?: boolean;
  /** Changes whenever the step does, so that unchanged steps can skip re-rendering. */
  version: number;
}

export type Item =
  | Step
  | { kind: "message"; key: string; event: RunEvent<"message">; queued: boolean }
  | { kind: "event"; key: string; event: RunEvent };

const paragraphs = (first: string, second: string): string => (first ? `${first}\n\n${second}` : second);

/** `count` rises with each update, because the length of a tail says nothing about whether it has changed. */
export type ShownOutput = LiveOutput & { count: number };

interface Extras {
  drafts?: readonly Delta[];
  outputs?: readonly ShownOutput[];
  /** Search results list the request too, if it matches. */
  showsRequest?: boolean;
}

/** Groups a range of a run's events into the steps, messages and events that the page lists. */
export class Items {
  readonly list: Item[] = [];
  private readonly steps = new Map<string, Step>();
  private readonly calls = new Map<string, Call>();
  /** Maps the key of a subagent's step to the key of the step that started the subagent. */
  private readonly parents = new Map<string, string>();

  constructor(events: readonly ShownEvent[], { drafts = [], outputs = [], showsRequest }: Extras = {}) {
    const waiting = new Map<string, RunEvent<"message">>();
    const delivered = new Set(ofType(events, "delivered").map(({ id }) => id));
    const queued: Item[] = [];
    for (const event of events) {
      if (event.type === "message") {
        // The first message is the page's heading. Later messages appear at the point where the model received them.
        if (event.seq === 1 && !showsRequest) continue;
        if (delivered.has(event.id)) waiting.set(event.id, event);
        else queued.push({ kind: "message", key: event.id, event, queued: true });
      } else if (event.type === "delivered") {
        const message = waiting.get(event.id);
        if (message) this.list.push({ kind: "message", key: event.id, event: message, queued: false });
        waiting.delete(event.id);
      } else this.add(event);
    }
    this.matchModelCalls(events);
    for (const { step: key, kind, text } of drafts) {
      const step = this.stepOf({ step: key });
      step[kind] = paragraphs(step[kind], text);
      step.streaming = kind;
      this.touch(key, text.length * 2 ** 20);
    }
    for (const output of outputs) {
      const call = this.calls.get(callKey(output));
      if (!call) continue;
      call.printed = output.tail;
      this.touch(output.step, output.count * 2 ** 20);
    }
    const ending = this.list.findIndex((item) => item.kind === "event" && item.event.type === "ended");
    this.list.splice(ending === -1 ? this.list.length : ending, 0, ...queued);
  }

  /** Returns the `seq` of the row or card that shows an event. Set-up and model calls have none, so a step stands in. */
  anchorOf(seq: number, events: readonly RunEvent[]): number | undefined {
    const event = events.find((candidate) => candidate.seq === seq);
    if (event?.type === "text" || event?.type === "thinking") return this.steps.get(event.step)?.seq;
    if (seq > 1 && !["started", "workspace", "model_call"].includes(event?.type ?? "")) return seq;
    const steps = [...this.steps.values()];
    const made = steps.find((step) => step.modelCall?.seq === seq);
    return (made ?? steps.find((step) => (step.seq ?? 0) > seq) ?? steps.at(-1))?.seq ?? seq;
  }

  private add(event: ShownEvent): void {
    if (event.type === "text" || event.type === "thinking") {
      const step = this.stepOf(event);
      step[event.type] = paragraphs(step[event.type], event.text);
    } else if (event.type === "tool_call") {
      const call: Call = { event, refusals: [], changes: [], steps: [], cut: event.cut ?? false };
      this.stepOf(event).calls.push(call);
      this.calls.set(callKey(event), call);
    } else if ("callId" in event && !("text" in event)) {
      const call = this.calls.get(callKey(event));
      if (!call) return;
      if (event.type === "tool_result") call.result = event;
      if (event.type === "tool_refused") call.refusals.push(event);
      if (event.type === "files_changed") call.changes.push(event);
      if (event.type === "approval_requested") call.asked = event;
      if (event.type === "approval_decided") call.decided = event;
      call.cut ||= event.cut ?? false;
    } else {
      if (event.type !== "model_call") this.list.push({ kind: "event", key: String(event.seq), event });
      return;
    }
    this.touch(event.step);
  }

  private stepOf({
    step: key,
    seq,
    within,
  }: {
    step: string;
    seq?: number;
    within?: RunEvent<"text">["within"];
  }): Step {
    const known = this.steps.get(key);
    if (known) return known;
    const parent = within && this.calls.get(callKey(within));
    const step: Step = {
      kind: "step",
      key,
      seq,
      thinking: "",
      text: "",
      calls: [],
      orphaned: within && !parent,
      version: 0,
    };
    this.steps.set(key, step);
    if (parent) this.parents.set(key, parent.event.step);
    (parent?.steps ?? this.list).push(step);
    return step;
  }

  private touch(key: string | undefined, by = 1): void {
    const step = key === undefined ? undefined : this.steps.get(key);
    if (!step) return;
    step.version += by;
    this.touch(this.parents.get(step.key), by);
  }

  /**
   * The proxy does not know which step a model call produced. Among the calls that began before the step, this picks
   * the one that ended closest to it. Concurrent calls, such as those of subagents, cannot be told apart, so their
   * steps show no cost.
   */
  private matchModelCalls(events: readonly RunEvent[]): void {
    const calls = stepCalls(events);
    const stepEvents = events.filter((event) => event.type === "text" || event.type === "tool_call");
    const times = new Map(stepEvents.toReversed().map(({ step, at }) => [step, Date.parse(at)]));
    for (const step of this.steps.values()) {
      const at = times.get(step.key) ?? Number.NEGATIVE_INFINITY;
      const later = calls.findIndex(({ began }) => began > at);
      const gaps = calls.slice(0, later === -1 ? undefined : later).map(({ ended }) => Math.abs(ended - at));
      const nearest = calls.splice(0, gaps.indexOf(Math.min(...gaps)) + 1).at(-1);
      step.modelCall = nearest?.alone ? nearest.event : undefined;
      if (step.modelCall) this.touch(step.key);
    }
  }
}
