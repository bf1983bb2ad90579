import { setTimeout as sleep } from "node:timers/promises";
import { Later } from "#core/deferred-map.ts";
import { callKey, type EventData, type NewEvent } from "#core/events.ts";
import { newId } from "#core/ids.ts";
import { Reply } from "#core/reply.ts";
import type { Services } from "#core/services.ts";
import type { ToolCall } from "#engine/gate/policy.ts";
import type { Conversation, HarnessEvent } from "#engine/harness/contract.ts";
import { HARNESS } from "#engine/harness/harnesses.ts";
import { privately, WITHHELD } from "#platform/record/private.ts";
import { deltaPublisher } from "./deltas.ts";
import type { Attempt } from "./live.ts";
import { PushReminder } from "./push-reminder.ts";
import { toUserMessage } from "./turns.ts";
import { WriteUp } from "./write-up.ts";

/** Past this, a call goes ahead of the harness's reports after all. */
const MAX_LAG_MS = 30_000;

/** The talk between a run and its harness: messages go in, and what the harness reports goes to the record. */
export class Dialogue {
  readonly writeUp: WriteUp;
  readonly reply: Reply = new Reply();
  /** How much of the newest turns a compaction keeps. */
  keptTokens = 0;
  /** For a run that starts with no message: makes the preface of the first that a person sends. */
  firstPreface?: (text: string) => Promise<string | undefined>;
  /** Whether the run's limits leave room for one more turn. */
  hasRoom = (): boolean => true;
  private readonly services: Services;
  private readonly attempt: Attempt;
  private readonly deltas: ReturnType<typeof deltaPublisher>;
  private readonly conversation = Promise.withResolvers<Conversation>();
  /** Messages that the model has not seen yet, with their prefaces. */
  private readonly unseen = new Map<string, string | undefined>();
  private readonly sent = new Set<string>();
  private sending: Promise<unknown> = this.conversation.promise;
  private readonly steps = new Later<void>();
  /** Later calls wait for it too, so that none overtakes one that is held back. */
  private catchingUp?: Promise<unknown>;
  private reminded = false;
  private readonly pushReminder = new PushReminder();

  constructor(services: Services, attempt: Attempt) {
    this.services = services;
    this.attempt = attempt;
    this.deltas = deltaPublisher(services.bus, attempt.run.id);
    this.writeUp = new WriteUp(services, attempt, (text, id) => this.say(text, id));
    attempt.observe((event) => this.read(event));
    attempt.run.sent = () => this.sending;
    attempt.run.heardOf = (step) => this.heardOf(step);
  }

  /**
   * A harness's reports travel apart from its calls, and may be late. If a call were recorded before the message that
   * led to it, a resume would send that message again, and the model would do the work twice.
   */
  private heardOf(step: string): Promise<unknown> | undefined {
    const { signal } = this.attempt.run;
    if (this.hasUnseen)
      this.catchingUp = Promise.race([this.steps.at(step).promise, sleep(MAX_LAG_MS, undefined, { signal })]);
    return this.catchingUp;
  }

  /** Follows the record. A resume first passes it the events of earlier attempts. */
  read(event: NewEvent): void {
    this.reply.read(event);
    this.pushReminder.read(event);
  }

  /** Messages wait until this is called. */
  begin(conversation: Conversation): void {
    this.conversation.resolve(conversation);
  }

  get hasUnseen(): boolean {
    return this.unseen.size > 0;
  }

  /** Sends a message that is in the record. */
  send(message: EventData["message"], preface?: string): void {
    if (this.sent.has(message.id)) return;
    this.sent.add(message.id);
    this.unseen.set(message.id, preface);
    const makePreface = message.author && this.firstPreface;
    if (makePreface) this.firstPreface = undefined;
    this.sending = this.sending
      .then(async () => {
        if (makePreface) this.unseen.set(message.id, await makePreface(message.text));
        const whole = await toUserMessage(this.services.db, message, this.unseen.get(message.id));
        await (await this.conversation.promise).send(whole);
      })
      .catch(this.attempt.run.abandon);
  }

  /** Keeps a message that is about to be recorded, and is not for the model to answer, from being sent. */
  answered(id: string): void {
    this.sent.add(id);
  }

  /** Says something to the model in Switchboard's own name. */
  say(text: string, id: string = newId("msg")): void {
    const message = { type: "message" as const, id, text };
    this.attempt.write([message]);
    this.send(message);
  }

  readonly receive = (event: HarnessEvent): void => {
    const { run, write, end } = this.attempt;
    if (run.signal.aborted) return;
    switch (event.type) {
      case "delta":
        return this.deltas.add(event);
      case "text":
      case "thinking":
        this.deltas.flush();
        return void write([event]);
      case "delivered":
        write([privately({ ...event, preface: this.unseen.get(event.id) }, { preface: undefined })]);
        return void this.unseen.delete(event.id);
      case "step":
        return this.steps.at(event.step).resolve();
      case "entries":
        return void write([], event.entries);
      case "call_failed": {
        const { step, callId, within, reason } = event;
        return run.waitFor(run.gate.reject({ step, callId, within, ...this.sharedCall(event) }, reason));
      }
      case "subagent_started":
        return run.subagents.parents.at(event.conversation).resolve({ step: event.step, callId: event.callId });
      case "subagent_ended":
        return run.subagents.results.at(callKey(event)).resolve({ output: event.output, isError: event.isError });
      case "compaction":
        // A summary repeats the preface.
        return void write([privately({ ...event, keptTokens: this.keptTokens }, { summary: WITHHELD })]);
      case "idle":
        return void this.conclude(event.error).catch(run.abandon);
      case "broken":
        return run.fail(event.error);
      case "lost":
        return end(event.alone ? "host-lost-alone" : "host-lost");
      default:
        write([event]);
    }
  };

  private sharedCall({ tool, input }: ToolCall): ToolCall {
    try {
      return HARNESS[this.attempt.run.harness].toCall({ tool, input });
    } catch {
      return { tool, input };
    }
  }

  /** Ends the run, unless the model has more coming. */
  async conclude(error?: string): Promise<void> {
    const { services } = this;
    const { row, run, write, end } = this.attempt;
    // A person at a terminal may say more, or try again.
    if (row.ticket && !this.writeUp.words) return error ? write([{ type: "note", text: error }]) : undefined;
    const unsuccessful = this.writeUp.words ? "stopped" : "failed";
    if (error) return end({ status: unsuccessful, error });
    if (this.hasUnseen) return;
    const reply = this.reply.text;
    // The model has already answered, and may have nothing to add after the reminder.
    const shortfall = this.pushReminder.isBeingAnswered && !reply ? undefined : this.reply.shortfall();
    if (shortfall && "ask" in shortfall) return this.say(shortfall.ask.text, shortfall.ask.id);
    if (shortfall) return end({ status: unsuccessful, error: shortfall.error, reply: reply || undefined });
    if (this.writeUp.words) return end({ status: "stopped", reply });

    const sent = this.sent.size;
    const reminder = this.hasRoom() ? await this.pushReminder.after(run, reply) : undefined;
    if (this.sent.size > sent) return;
    if (reminder) {
      write([{ type: "message", ...reminder }]);
      return this.send(reminder);
    }
    const missing = (await Promise.all(services.features.map((feature) => feature.unfinished?.(services, run)))).find(
      Boolean,
    );
    if (!missing && this.sent.size === sent)
      await Promise.all(services.features.map((feature) => feature.beforeSuccess?.(services, run)));
    if (this.sent.size > sent) return;
    if (missing && !this.reminded) {
      this.reminded = true;
      return this.say(missing);
    }
    end(
      (missing
        ? { status: "failed", error: missing, reply }
        : { status: "succeeded", reply }) satisfies EventData["ended"],
    );
  }
}
