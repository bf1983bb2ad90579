import type { z } from "zod";
import { AppError } from "#core/errors.ts";
import { callKey, type NewEvent } from "#core/events.ts";
import { MIB } from "#core/http.ts";
import { newId } from "#core/ids.ts";
import type { Services } from "#core/services.ts";
import type { RunGate } from "#engine/gate/run-gate.ts";
import type { ConversationSpec, UserMessage } from "#engine/harness/contract.ts";
import type { Attempt } from "#engine/runs/attempt/attempt.ts";
import type { Dialogue } from "#engine/runs/attempt/dialogue.ts";
import type { PreparedAttempt } from "#engine/runs/attempt/prepare.ts";
import { steer } from "#engine/runs/control.ts";
import { transaction } from "#platform/db/transaction.ts";
import { prepareAttachments, storeAttachments } from "#platform/record/attachments.ts";
import { type CommandResult, HEARTBEAT_MS, type Report, type typedMessageSchema } from "./protocol.ts";

const MAX_SILENT_PULSES = 6;
const MAX_BYTES = 256 * MIB;
/**
 * A final summary takes one or two model calls. This cap stops a terminal from spending on after the run hits a limit.
 */
const MAX_CALLS_WITH_TOOLS_OFF = 8;

/** The server's side of an attached terminal. It checks what the terminal sends and applies it to the run. */
export class RemoteHost {
  private readonly services: Services;
  private readonly attempt: Attempt;
  private readonly dialogue: Dialogue;
  private readonly gate: RunGate;
  /** The ids of messages and earlier steps, which the terminal may not add to. */
  private readonly reservedIds: Set<string>;
  private readonly undelivered = new Set<string>();
  private readonly shownAs = new Map<string, string | undefined>();
  /** The step of each call that has no result yet. */
  private readonly openCalls = new Map<string, string>();
  private readonly clock: NodeJS.Timeout;
  private isIdle = true;
  private silentPulses = 0;
  private bytes = 0;
  private lateCalls = 0;

  constructor({ context, dialogue, gate }: PreparedAttempt, { entries }: ConversationSpec) {
    const { attempt } = context;
    this.services = context;
    this.gate = gate;
    this.attempt = attempt;
    this.dialogue = dialogue;
    this.reservedIds = new Set(entries.map(({ key }) => key));
    attempt.observe((event) => this.observe(event));
    // A dropped connection, such as that of a sleeping laptop, never closes, so count missed heartbeats.
    this.clock = setInterval(() => {
      if (++this.silentPulses > MAX_SILENT_PULSES)
        attempt.end({ status: "stopped", error: "The terminal stopped answering." });
    }, HEARTBEAT_MS);
    attempt.onClose(() => clearInterval(this.clock));
  }

  recordActivity(bytes: number): void {
    this.silentPulses = 0;
    this.bytes += bytes;
    if (this.bytes <= MAX_BYTES) return;
    const error = new AppError(
      "too_large",
      `The terminal sent more than ${MAX_BYTES / MIB} MiB. Attach again to go on.`,
    );
    this.attempt.fail(error.message);
    throw error;
  }

  trackOutgoing(message: UserMessage): UserMessage {
    this.isIdle = false;
    this.undelivered.add(message.id);
    this.reservedIds.add(message.id);
    return { ...message, shownAs: this.shownAs.get(message.id) };
  }

  report(reports: readonly Report[]): void {
    if (reports.some((report) => "step" in report && this.reservedIds.has(report.step)))
      throw new AppError("invalid", "A terminal cannot add to an earlier turn.");
    for (const report of reports) {
      if (report.type === "delivered" && !this.undelivered.delete(report.id)) continue;
      if (report.type === "idle") this.isIdle = this.undelivered.size === 0;
      this.dialogue.session.receive(attributed(report));
    }
  }

  /** Submits typed text as an ordinary follow-up: it is recorded, and then sent back to the terminal for the model. */
  async say({ text, attachments: images, shownAs }: z.output<typeof typedMessageSchema>): Promise<void> {
    const { services } = this;
    const { run } = this.attempt;
    const id = newId("msg");
    const prepared = await prepareAttachments(images);
    this.shownAs.set(id, shownAs);
    const isLive = await transaction(services, async (tx) => {
      const attachments = await storeAttachments(tx, prepared);
      return steer(services, tx, run.id, { id, author: run.requester.name, text, attachments });
    });
    if (!isLive) throw new AppError("conflict", `${run.id} has ended.`);
  }

  /** Runs a typed `!command` through the gate. It is recorded as a user message followed by a tool call. */
  async runCommand(command: string): Promise<CommandResult> {
    const { run, record, abandon } = this.attempt;
    const id = newId("msg");
    this.reservedIds.add(id);
    this.dialogue.skip(id);
    try {
      await record({ type: "message", id, author: run.requester.name, text: `!${command}` }, { type: "delivered", id });
      const call = { step: newId("step"), callId: newId("call"), tool: "bash", input: { command } };
      const { output, isError, details } = await this.gate.pass(call);
      return { output, exitCode: details?.exitCode ?? Number(isError ?? false) };
    } catch (error) {
      abandon(error);
      return { output: "The run is ending.", exitCode: 1 };
    }
  }

  interrupt(): Promise<void> {
    return this.dialogue.writeUp.interrupt(this.openCalls.values());
  }

  /** Ends the run after the terminal's stream closes, whether the user quit or the connection dropped. */
  leave(): void {
    clearInterval(this.clock);
    if (this.attempt.signal.aborted) return;
    if (this.isIdle && this.openCalls.size === 0) this.dialogue.concludeDetached().catch(this.attempt.abandon);
    else this.attempt.end({ status: "stopped", error: "The terminal left in the middle of a turn." });
  }

  private observe(event: NewEvent): void {
    if (event.type === "tool_call") this.openCalls.set(callKey(event), event.step);
    if (event.type === "tool_result" || event.type === "tool_refused") this.openCalls.delete(callKey(event));
    if (event.type === "model_call" && this.attempt.toolsOff && ++this.lateCalls > MAX_CALLS_WITH_TOOLS_OFF)
      this.attempt.end({ status: "stopped", error: "The terminal kept calling the model after the run had to stop." });
  }
}

/** Labels a terminal's notes and errors, so that they cannot be mistaken for Switchboard's own. */
function attributed(report: Report): Report {
  const labelled = (text: string): string => `The terminal reports: ${text}`;
  if (report.type === "note") return { ...report, text: labelled(report.text) };
  if (report.type === "broken" || (report.type === "idle" && report.error))
    return { ...report, error: labelled(report.error ?? "") };
  return report;
}
