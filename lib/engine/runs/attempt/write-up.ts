import { Fault } from "#core/errors.ts";
import { ofType, type RunEvent } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import type { Tool } from "#core/tool.ts";
import { type Answer, answerApproval } from "#engine/gate/approvals/hold.ts";
import type { Attempt } from "./live.ts";

/** How long a call that is running may go on once tools are off. */
const CALL_GRACE_MS = 30_000;
const WRITE_UP_WITHIN_MS = 5 * 60_000;
/** A model that calls tools in this many steps after they are off is not going to write up. */
const MAX_STRAY_STEPS = 3;

const INTERRUPTED = new Fault("conflict", "This call was interrupted.");
const NEVER_RAN = new Fault("conflict", "This call never ran: its step was interrupted first.");

/** The end of a run that is stopped softly or meets a limit: tools go off, and the model says where it got to. */
export class WriteUp {
  /** What the model has been told, once it has. */
  words: string | undefined;
  private readonly services: Services;
  private readonly attempt: Attempt;
  private readonly say: (text: string, id: string) => void;
  private readonly messageId: string;
  private cut = new AbortController();
  private readonly interruptedSteps = new Set<string>();
  private readonly straySteps = new Set<string>();

  constructor(services: Services, attempt: Attempt, say: (text: string, id: string) => void) {
    this.services = services;
    this.attempt = attempt;
    this.say = say;
    this.messageId = `msg_end_${attempt.run.id}`;
    attempt.observe((event) => {
      if (event.type === "tool_call" && attempt.run.toolsOff && this.straySteps.add(event.step).size > MAX_STRAY_STEPS)
        this.giveUp("The model kept calling tools after they were off, so there is no write-up.");
    });
  }

  /** Picks up one that an earlier attempt began. */
  resume(events: readonly RunEvent[]): void {
    this.words = ofType(events, "message").find(({ id }) => id === this.messageId)?.text;
    this.turnToolsOff();
  }

  /** Tells the model. The calls that it has made already are not touched until `turnToolsOff`. */
  announce(why: string): void {
    if (this.words) return;
    this.words = `${why} Tools are off now. Write up what you did, what you found and what is left.`;
    this.say(this.words, this.messageId);
  }

  /** Does nothing before `announce`. */
  turnToolsOff(): void {
    const { run } = this.attempt;
    if (!this.words || run.toolsOff) return;
    run.toolsOff = this.words;
    const timers = [
      setTimeout(
        () => this.cut.abort(new Fault("conflict", "This call was cut short: the run is stopping.")),
        CALL_GRACE_MS,
      ),
      setTimeout(() => this.giveUp("The model did not write up in time."), WRITE_UP_WITHIN_MS),
    ];
    run.onClose(() => timers.forEach(clearTimeout));
    run.waitFor(this.answerHeldCalls({ status: "expired" }));
  }

  /** Cuts short the calls of these steps, running, held or still in line. The run goes on, and tools stay on. */
  async interrupt(steps: Iterable<string>): Promise<void> {
    for (const step of steps) this.interruptedSteps.add(step);
    this.cut.abort(INTERRUPTED);
    this.cut = new AbortController();
    await this.answerHeldCalls({ status: "denied", by: this.attempt.run.requester.name, note: NEVER_RAN.message });
  }

  /** The tool, with a signal that also aborts when its call has outlasted the grace, or is interrupted. */
  bounded(tool: Tool): Tool {
    return {
      ...tool,
      run: async (context, input) => {
        if (this.interruptedSteps.has(context.call.step)) throw NEVER_RAN;
        return tool.run({ ...context, signal: AbortSignal.any([context.signal, this.cut.signal]) }, input);
      },
    };
  }

  private async answerHeldCalls(answer: Answer): Promise<void> {
    const held = await this.services.db.approval.findMany({ where: { runId: this.attempt.run.id, status: "pending" } });
    for (const approval of held) await answerApproval(this.services, approval, answer);
  }

  private giveUp(text: string): void {
    this.attempt.write([{ type: "note", text }]);
    this.attempt.end({ status: "stopped", reply: text });
  }
}
