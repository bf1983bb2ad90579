import { AppError } from "#core/errors.ts";
import { note, ofType, type RunEvent } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { type ApprovalAnswer, answerApproval } from "#engine/gate/approvals/hold.ts";
import type { Tool } from "#engine/tools/tool.ts";
import type { Attempt } from "./attempt.ts";

/** How long a running call may continue once tools are off. */
const CALL_GRACE_MS = 30_000;
const WRITE_UP_WITHIN_MS = 5 * 60_000;
/** A model that calls tools in more steps than this after they are off is not going to write up. */
const MAX_STEPS_WITH_TOOLS_OFF = 3;

const INTERRUPTED = new AppError("conflict", "This call was interrupted.");
const NEVER_RAN = new AppError("conflict", "This call never ran: its step was interrupted first.");
const CUT_SHORT = new AppError("conflict", "This call was cut short: the run is stopping.");

/** Ends a run after a soft stop or at a limit: tools are turned off, and the model reports how far it got. */
export class WriteUp {
  /** The message that asked the model to write up, once there is one. */
  request: string | undefined;
  private readonly services: Services;
  private readonly attempt: Attempt;
  private readonly messageId: string;
  private runningCalls = new AbortController();
  private readonly interruptedSteps = new Set<string>();
  private readonly stepsWithToolsOff = new Set<string>();
  private modelCallsWithToolsOff = 0;

  /** Continues the write-up that `events` show an earlier attempt to have begun, if any. */
  constructor(services: Services, attempt: Attempt, events: readonly RunEvent[]) {
    this.services = services;
    this.attempt = attempt;
    this.messageId = `msg_end_${attempt.run.id}`;
    this.request = ofType(events, "message").find(({ id }) => id === this.messageId)?.text;
    attempt.observe((event) => {
      if (!attempt.toolsOff) return;
      if (event.type === "model_call_started") this.modelCallsWithToolsOff++;
      if (event.type !== "tool_call") return;
      // A harness can report earlier steps late, and those were made while tools were on.
      if (Math.min(this.stepsWithToolsOff.add(event.step).size, this.modelCallsWithToolsOff) > MAX_STEPS_WITH_TOOLS_OFF)
        this.giveUp("The model kept calling tools after they were off, so there is no write-up.");
    });
  }

  get hasBegun(): boolean {
    return this.request !== undefined;
  }

  /** Tells the model to write up. The calls that it has already made are unaffected until `turnToolsOff`. */
  begin(reason: string): void {
    if (this.hasBegun) return;
    this.request = `${reason} Tools are off now. Write up what you did, what you found and what is left.`;
    this.attempt.record({ type: "message", id: this.messageId, text: this.request });
  }

  /** Does nothing unless the write-up has begun. */
  turnToolsOff(): void {
    const { attempt } = this;
    if (!this.hasBegun || attempt.toolsOff) return;
    attempt.toolsOff = this.request;
    const timers = [
      setTimeout(() => this.runningCalls.abort(CUT_SHORT), CALL_GRACE_MS),
      setTimeout(() => this.giveUp("The model did not write up in time."), WRITE_UP_WITHIN_MS),
    ];
    attempt.onClose(() => timers.forEach(clearTimeout));
    attempt.waitFor(this.answerHeldCalls({ status: "expired" }));
  }

  /** Interrupts the calls of these steps, whether they are running, held or queued. The run goes on with tools on. */
  async interrupt(steps: Iterable<string>): Promise<void> {
    for (const step of steps) this.interruptedSteps.add(step);
    this.runningCalls.abort(INTERRUPTED);
    this.runningCalls = new AbortController();
    await this.answerHeldCalls({ status: "denied", by: this.attempt.run.requester.name, note: NEVER_RAN.message });
  }

  /** Returns the tool with a signal that also aborts when its call is interrupted, or outlasts the grace period. */
  interruptible(tool: Tool): Tool {
    return {
      ...tool,
      run: async (context, input) => {
        if (this.interruptedSteps.has(context.call.step)) throw NEVER_RAN;
        return tool.run({ ...context, signal: AbortSignal.any([context.signal, this.runningCalls.signal]) }, input);
      },
    };
  }

  private async answerHeldCalls(answer: ApprovalAnswer): Promise<void> {
    const held = await this.services.db.approval.findMany({ where: { runId: this.attempt.run.id, status: "pending" } });
    for (const approval of held) await answerApproval(this.services, approval, answer);
  }

  private giveUp(text: string): void {
    this.attempt.record(note(text));
    this.attempt.end({ status: "stopped", reply: text });
  }
}
