import type { z } from "zod";
import { Fault } from "#core/errors.ts";
import { callKey, type NewEvent } from "#core/events.ts";
import { MIB } from "#core/http.ts";
import { newId } from "#core/ids.ts";
import type { Services } from "#core/services.ts";
import type { ConversationSpec, UserMessage } from "#engine/harness/contract.ts";
import type { Dialogue } from "#engine/runs/attempt/dialogue.ts";
import type { Attempt } from "#engine/runs/attempt/live.ts";
import { steer } from "#engine/runs/steer.ts";
import { storeAttachments } from "#platform/record/attachments.ts";
import { type CommandResult, PULSE_MS, type Report, type typed } from "./protocol.ts";

declare module "#core/live-run.ts" {
  interface LiveRun {
    /** Set once a terminal has joined as this run's host. */
    terminal?: RemoteHost;
  }
}

const MAX_SILENT_PULSES = 6;
const MAX_BYTES = 256 * MIB;
/** A write-up takes one or two. A terminal could go on spending past a limit, where a shared host would not. */
const MAX_CALLS_WITH_TOOLS_OFF = 8;

/** The server's side of a terminal: what it lets one say and do to its run. */
export class RemoteHost {
  private readonly services: Services;
  private readonly attempt: Attempt;
  private readonly dialogue: Dialogue;
  /** Ids of turns that are not the terminal's to add to. */
  private readonly taken: Set<string>;
  private readonly unseen = new Set<string>();
  private readonly shownAs = new Map<string, string | undefined>();
  /** The step of each call that has no result yet. */
  private readonly openCalls = new Map<string, string>();
  private isIdle = true;
  private silentPulses = 0;
  private bytes = 0;
  private lateCalls = 0;

  constructor(services: Services, attempt: Attempt, dialogue: Dialogue, { entries }: ConversationSpec) {
    this.services = services;
    this.attempt = attempt;
    this.dialogue = dialogue;
    this.taken = new Set(entries.map(({ key }) => key));
    attempt.observe((event) => this.observe(event));
    // A connection that was cut, as by a laptop's sleep, never closes.
    const clock = setInterval(() => {
      if (++this.silentPulses > MAX_SILENT_PULSES)
        attempt.end({ status: "stopped", error: "The terminal stopped answering." });
    }, PULSE_MS);
    attempt.run.onClose(() => clearInterval(clock));
  }

  heard(bytes: number): void {
    this.silentPulses = 0;
    this.bytes += bytes;
    if (this.bytes <= MAX_BYTES) return;
    const fault = new Fault("too_large", `The terminal sent more than ${MAX_BYTES / MIB} MiB. Attach again to go on.`);
    this.attempt.run.fail(fault.message);
    throw fault;
  }

  sending(message: UserMessage): UserMessage {
    this.isIdle = false;
    this.unseen.add(message.id);
    this.taken.add(message.id);
    return { ...message, shownAs: this.shownAs.get(message.id) };
  }

  report(reports: readonly Report[]): void {
    if (reports.some((report) => "step" in report && this.taken.has(report.step)))
      throw new Fault("invalid", "A terminal cannot add to an earlier turn.");
    for (const report of reports) {
      if (report.type === "delivered" && !this.unseen.delete(report.id)) continue;
      if (report.type === "idle") this.isIdle = this.unseen.size === 0;
      this.dialogue.receive(attributed(report));
    }
  }

  /** What is typed is a follow-up like any other: it is recorded, and then sent back for the model. */
  async say({ text, attachments: images = [], shownAs }: z.output<typeof typed>): Promise<void> {
    const { services } = this;
    const { run } = this.attempt;
    const id = newId("msg");
    this.shownAs.set(id, shownAs);
    const afterwards = await services.db.$transaction(async (tx) => {
      const attachments = await storeAttachments(tx, images);
      return steer(services, tx, run.id, { id, author: run.requester.name, text, attachments });
    });
    if (!afterwards) throw new Fault("conflict", `${run.id} has ended.`);
    afterwards();
  }

  /** A typed `!command` is recorded as the person's message, and a call that answers it. */
  async runCommand(command: string): Promise<CommandResult> {
    const { run, write } = this.attempt;
    const id = newId("msg");
    this.taken.add(id);
    this.dialogue.answered(id);
    try {
      await write([
        { type: "message", id, author: run.requester.name, text: `!${command}` },
        { type: "delivered", id },
      ]);
      const call = { step: newId("step"), callId: newId("call"), tool: "bash", input: { command } };
      const { output, isError, details } = await run.gate.pass(call);
      return { output, exitCode: details?.exitCode ?? Number(isError ?? false) };
    } catch (error) {
      run.abandon(error);
      return { output: "The run is ending.", exitCode: 1 };
    }
  }

  interrupt(): Promise<void> {
    return this.dialogue.writeUp.interrupt(this.openCalls.values());
  }

  /** The terminal has closed its stream, by choice or not. */
  leave(): void {
    this.attempt.end(
      this.isIdle && this.openCalls.size === 0
        ? { status: "succeeded", reply: this.dialogue.reply.latest }
        : { status: "stopped", error: "The terminal left in the middle of a turn." },
    );
  }

  private observe(event: NewEvent): void {
    if (event.type === "tool_call") this.openCalls.set(callKey(event), event.step);
    if (event.type === "tool_result" || event.type === "tool_refused") this.openCalls.delete(callKey(event));
    if (event.type === "model_call" && this.attempt.run.toolsOff && ++this.lateCalls > MAX_CALLS_WITH_TOOLS_OFF)
      this.attempt.end({ status: "stopped", error: "The terminal kept calling the model after the run had to stop." });
  }
}

/** So that a terminal's words never read as Switchboard's own. */
function attributed(report: Report): Report {
  const said = (text: string): string => `The terminal reports: ${text}`;
  if (report.type === "note") return { ...report, text: said(report.text) };
  if (report.type === "broken" || (report.type === "idle" && report.error))
    return { ...report, error: said(report.error ?? "") };
  return report;
}
