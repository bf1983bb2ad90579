import { type Delivery, deliveryCounts } from "#core/delivery.ts";
import { isAppError } from "#core/errors.ts";
import {
  type EventData,
  type EventType,
  type NewEvent,
  note,
  publicWarning,
  type RunEvent,
  warning,
} from "#core/events.ts";
import { newId } from "#core/ids.ts";
import type { Services } from "#core/services.ts";
import type { RunGate } from "#engine/gate/run-gate.ts";
import { keptTokens } from "#engine/harness/compaction.ts";
import type { HarnessEvent } from "#engine/harness/contract.ts";
import { loadAudience } from "#platform/access/audience.ts";
import { resolveUnder } from "#platform/config/resolve.ts";
import { watch } from "#platform/db/bus.ts";
import { WITHHELD, withPrivateFields } from "#platform/record/private.ts";
import { readEvents } from "#platform/record/read.ts";
import { controlTopic } from "#platform/record/topics.ts";
import { hidesBackground } from "../audience.ts";
import { type CheckFailure, checkPushedWork } from "../evidence/checks.ts";
import { undelivered } from "../follow-ups.ts";
import type { RunContext } from "../hooks.ts";
import type { RunRow } from "../view.ts";
import type { Attempt } from "./attempt.ts";
import { type Connect, type Opening, Session } from "./session.ts";
import { toUserMessage } from "./turns.ts";
import type { WriteUp } from "./write-up.ts";

type Message = EventData["message"];

const STOP_REASON = "You have been asked to stop.";
const REMINDER_FAILED = "The model failed after it was reminded of work that it had not pushed.";

/** The run's own conversation. It sends the record's messages to the model, and decides when the run is done. */
export class Dialogue {
  readonly session: Session;
  readonly writeUp: WriteUp;
  private readonly context: RunContext;
  private readonly gate: RunGate;
  private readonly events: readonly RunEvent[];
  /** How many times the current step has been tried again. Each harness counts these in its own way. */
  private retries = 0;
  private readonly starting = Promise.withResolvers<void>();
  /** Resolves once `start` has been called. Follow-ups wait for this, so that they come after the request. */
  readonly started: Promise<void> = this.starting.promise;
  /** The preface of each message that has been sent, by its id. */
  private readonly sent = new Map<string, string | undefined>();
  private buildFirstPreface?: (text: string) => Promise<string | undefined>;
  private hasToldOfUnfinished = false;
  private pushReminderId?: string;
  private lastDeliveredId?: string;
  /** Stops the required checks that are running. */
  private checking?: AbortController;

  constructor(context: RunContext, gate: RunGate, writeUp: WriteUp, events: readonly RunEvent[]) {
    this.context = context;
    this.gate = gate;
    this.writeUp = writeUp;
    this.events = events;
    const onEvent = (event: HarnessEvent): void => this.receive(event);
    this.session = new Session(context, gate, { tools: gate.tools, onEvent, onError: context.attempt.abandon });
    for (const event of events) {
      this.session.reply.read(event);
      this.track(event);
    }
  }

  /** Queues the messages that the model has not seen yet, with the preface before the first. */
  start(preface?: string): void {
    const { attempt, limits } = this.context;
    attempt.signal.throwIfAborted();
    attempt.observe((event) => {
      this.track(event);
      // A message with no author is the server's own, such as the request for a write-up.
      if (event.type === "message" && !event.author) this.send(event);
    });
    const isStopping = this.events.some(({ type }) => type === "stop_requested");
    const isEnding = isStopping || this.writeUp.hasBegun;
    const due = undelivered(this.events).filter(({ author }) => !(author && isEnding));
    for (const [index, message] of due.entries()) this.send(message, index === 0 ? preface : undefined);
    if (isStopping) this.writeUp.begin(STOP_REASON);
    this.writeUp.turnToolsOff();
    limits.startClock();
    this.starting.resolve();
  }

  /** For a run that starts without a request. The preface is built when a person sends the first message. */
  startWithoutRequest(buildPreface: (text: string) => Promise<string | undefined>): void {
    this.buildFirstPreface = buildPreface;
    this.start();
  }

  /** Opens the conversation on a shared host, or wherever `connect` says. */
  async open(opening: Omit<Opening, "history">, connect?: Connect): Promise<void> {
    const { db, run, attempt } = this.context;
    const facts = await this.session.open({ ...opening, history: run.history }, attempt.signal, connect);
    attempt.record({ type: "started", attempt: attempt.number, facts });
    await db.run.updateMany({ where: { id: run.id, attempt: attempt.number }, data: { facts: { ...facts } } });
  }

  /** Records a message in Switchboard's own name, which also sends it. */
  say(text: string, rest: Partial<Message> = {}): void {
    this.context.attempt.record({ type: "message", id: newId("msg"), text, ...rest });
  }

  /** Keeps a message that is about to be recorded from being sent to the model. */
  skip(id: string): void {
    this.sent.set(id, undefined);
  }

  /** Acts on a follow-up, a change of mode or a soft stop. */
  control(event: RunEvent): void {
    // During a write-up the model could not act on a follow-up, so it is left to start the thread's next run.
    if (event.type === "message" && !this.writeUp.hasBegun) this.send(event);
    if (event.type === "mode_changed") this.context.attempt.mode = event.mode;
    if (event.type === "stop_requested") {
      this.writeUp.begin(STOP_REASON);
      this.writeUp.turnToolsOff();
    }
  }

  private send(message: Message, preface?: string): void {
    const { id } = message;
    if (this.sent.has(id)) return;
    this.sent.set(id, preface);
    this.checking?.abort();
    const buildPreface = message.author ? this.buildFirstPreface : undefined;
    if (buildPreface) this.buildFirstPreface = undefined;
    this.session.send(id, async () => {
      if (buildPreface) this.sent.set(id, await buildPreface(message.text));
      const { db, run } = this.context;
      const isHidden = message.context && hidesBackground({ ...run, audience: await loadAudience(db, run.id) });
      return toUserMessage(db, isHidden ? { ...message, context: undefined } : message, this.sent.get(id));
    });
  }

  private track(event: NewEvent): void {
    if (event.type === "message" && event.earlierAnswer !== undefined) this.pushReminderId = event.id;
    // Text does not end a step, because OpenCode 2 records the half of an answer whose stream was cut.
    if (event.type === "tool_call" || event.type === "delivered") this.retries = 0;
    if (event.type === "delivered") this.lastDeliveredId = event.id;
  }

  private receive(event: HarnessEvent): void {
    const { run, attempt, layers } = this.context;
    switch (event.type) {
      case "delta":
        return attempt.drafts.addText(event);
      case "text":
      case "thinking":
        return attempt.drafts.endText({ step: event.step, kind: event.type });
      case "delivered":
        return void attempt.record(
          withPrivateFields({ ...event, preface: this.sent.get(event.id) }, { preface: undefined }),
        );
      case "entries":
        return void attempt.storeTranscript(event.entries);
      case "compaction": {
        const kept = keptTokens(run.harness, resolveUnder(layers, run.harness), run.model);
        // A summary can repeat the preface, which is private to the requester.
        return void attempt.record(withPrivateFields({ ...event, keptTokens: kept }, { summary: WITHHELD }));
      }
      case "retry":
        return void attempt.record({ ...event, attempt: ++this.retries });
      case "note":
        return void attempt.record(event);
      case "idle":
        return void this.conclude(event.error).catch(attempt.abandon);
      case "lost":
        return attempt.end(event.alone ? "host-lost-alone" : "host-lost");
    }
  }

  /** Called when the model has stopped. Ends the run, unless the model has more to read or more to do. */
  async conclude(error?: string): Promise<void> {
    const { run, attempt } = this.context;
    const isWritingUp = this.writeUp.hasBegun;
    // A person at a terminal may say more, or try again.
    if (run.kind === "attached" && !isWritingUp) return error ? attempt.record(note(error)) : undefined;
    const unsuccessful = isWritingUp ? "stopped" : "failed";
    // After the reminder to push, the model has already answered, and neither silence nor an error undoes that.
    const hasAnswered = this.pushReminderId !== undefined && this.lastDeliveredId === this.pushReminderId;
    if (error && hasAnswered && !isWritingUp && !this.session.hasUnseenMessages) {
      attempt.record(publicWarning(`${REMINDER_FAILED} ${error}`, REMINDER_FAILED));
      return this.succeedIfDone("");
    }
    if (error) return attempt.end({ status: unsuccessful, error });
    if (this.session.hasUnseenMessages) return;

    const reply = this.session.reply.text;
    const shortfall = hasAnswered && !reply ? undefined : this.session.reply.shortfall();
    if (shortfall && "ask" in shortfall) return this.say(shortfall.ask.text, shortfall.ask);
    if (shortfall) return attempt.end({ status: unsuccessful, error: shortfall.error, reply: reply || undefined });
    return isWritingUp ? attempt.end({ status: "stopped", reply }) : this.succeedIfDone(reply);
  }

  /** A follow-up can arrive during any of these checks. The model then goes on, and this runs again when it stops. */
  private async succeedIfDone(reply: string): Promise<void> {
    const { attempt, hooks, workspace, limits } = this.context;
    const sentBefore = this.sent.size;
    const hasNewMessage = (): boolean => this.sent.size > sentBefore;

    const mayPush = limits.hasRoom && attempt.mode !== "plan";
    const unpushed = !this.pushReminderId && mayPush ? await workspace?.undeliveredWork() : undefined;
    if (hasNewMessage()) return;
    if (unpushed?.length) return this.say(pushReminder(unpushed), { earlierAnswer: reply });

    const unfinished = (await Promise.all(hooks.unfinished.map((hook) => hook(this.context)))).find(Boolean);
    if (hasNewMessage()) return;
    if (unfinished && this.hasToldOfUnfinished) return attempt.end({ status: "failed", error: unfinished, reply });
    if (unfinished) {
      this.hasToldOfUnfinished = true;
      return this.say(unfinished);
    }

    const failure = await this.checkPushedWork();
    if (hasNewMessage()) return;
    if (failure && "error" in failure) return attempt.end({ status: "failed", error: failure.error, reply });
    if (failure) return this.say(failure.feedback);

    await Promise.all(hooks.beforeSuccess.map((hook) => hook(this.context, this.gate)));
    if (!hasNewMessage()) attempt.end({ status: "succeeded", reply });
  }

  /** Ends an attached run whose terminal has left between turns. What it pushed must pass the required checks. */
  async concludeDetached(): Promise<void> {
    const { attempt } = this.context;
    const reply = this.session.reply.latest;
    this.session.revoke();
    const failure = await this.checkPushedWork();
    if (this.checking?.signal.aborted) attempt.record(warning("A new message cut the required checks short."));
    const error = failure && "error" in failure ? failure.error : undefined;
    attempt.end({ status: error ? "failed" : "succeeded", error, reply });
  }

  /** A new message cuts the checks short, because the model may push again. */
  private async checkPushedWork(): Promise<CheckFailure | undefined> {
    this.checking = new AbortController();
    const signal = AbortSignal.any([this.checking.signal, this.context.attempt.signal]);
    const checking = checkPushedWork(this.context, signal);
    // The run must not end while their sandbox is still open.
    this.context.attempt.waitFor(checking);
    return checking.catch((error) => {
      this.context.attempt.signal.throwIfAborted();
      if (signal.aborted) return undefined;
      if (!isAppError(error)) throw error;
      return { error: error.message };
    });
  }
}

function pushReminder(deliveries: readonly Delivery[]): string {
  const counts = deliveries.map((each) => `for ${each.branch} in ${each.repo}: ${deliveryCounts(each)}`);
  return [
    `Some work in the workspace is not delivered. The server counted this ${counts.join("; and ")}.`,
    "Files in a git stash count as not committed.",
    "If you were asked not to commit or push, or the files are not meant to be kept, leave them as they are and say so. Otherwise commit and push them now.",
    "The person will read the answer that you just gave, followed by what you write next, so add only what is new or was wrong.",
  ].join("\n");
}

/**
 * Watches the record for follow-ups, stops and changes of mode, which any node can add. They wait for the dialogue to
 * start, except for a stop that needs no write-up. Rejects when the attempt ends.
 */
export function followControls(
  { db, bus }: Services,
  attempt: Attempt,
  row: RunRow,
  dialogue: Promise<Dialogue>,
): Promise<unknown> {
  let after = row.lastSeq;
  // A run that is still waiting for its repo has nothing to write up.
  let hasBegun = row.modelCalls > 0;
  dialogue.then(() => {
    hasBegun = true;
  });
  async function readNewEvents(): Promise<undefined> {
    const types: EventType[] = ["message", "mode_changed", "stop_requested"];
    for (const event of await readEvents(db, row.id, { after, own: true, types })) {
      after = event.seq;
      if (event.type === "stop_requested" && (event.mode === "hard" || !hasBegun)) attempt.end({ status: "stopped" });
      dialogue.then((started) => attempt.signal.aborted || started.control(event));
    }
  }
  return watch(bus, controlTopic(row.id), readNewEvents, attempt.signal);
}
