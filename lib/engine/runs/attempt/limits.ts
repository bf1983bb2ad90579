import { AppError } from "#core/errors.ts";
import { type EventData, type NewEvent, note, ofType, type RunEvent, warning } from "#core/events.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { TOKENS_PER_DOLLAR } from "#engine/models/estimate.ts";
import type { Audience, Run } from "#platform/db/generated/client.ts";
import { retryOutage } from "#platform/db/retry.ts";
import { findReachedLimit, NOTHING_SPENT, type Spent, spentToday } from "../allowance.ts";
import {
  type Account,
  accountsOf,
  describeLowBudgets,
  describeSpentBudget,
  loadStandings,
  type Payer,
  type Standing,
} from "../budgets.ts";
import { LOST_STATUS } from "../calls.ts";
import { saveReservation } from "../monthly-spend.ts";
import type { Attempt } from "./attempt.ts";
import { CallsInFlight, type PlannedCall } from "./calls-in-flight.ts";
import type { WriteUp } from "./write-up.ts";

const CLOCK_MS = 1000;

/** Counts a run's minutes, turns and dollars, its subagents' included, and begins a write-up when one runs out. */
export class Limits {
  private readonly services: Services;
  private readonly attempt: Attempt;
  private readonly writeUp: WriteUp;
  private readonly startedAt: number;
  private readonly steps = new Set<string>();
  /** The model calls that were sent and have not failed, by id. */
  private readonly modelCalls = new Set<string | undefined>();
  private summaries = 0;
  private readonly inFlight: CallsInFlight;
  private readonly accounts: Account[];
  private readonly audience: Audience;
  /** The run's notes so far, so that no warning is given twice. */
  private readonly notes: Set<string>;
  private usd = 0;
  /** A model call's cost is written with the next batch. A tool's result shows that this has happened. */
  private mayHaveUnsavedCost = false;
  /** What the requester's other runs have spent today. */
  private today: Spent = NOTHING_SPENT;

  constructor(
    services: Services,
    attempt: Attempt,
    writeUp: WriteUp,
    events: readonly RunEvent[],
    run: Payer & Pick<Run, "audience">,
  ) {
    this.services = services;
    this.attempt = attempt;
    this.writeUp = writeUp;
    this.startedAt = Date.now() - workedMs(events);
    for (const event of events) this.count(event);
    this.inFlight = new CallsInFlight((usd) =>
      retryOutage(services, () => saveReservation(services.sql, attempt.run.id, attempt.number, usd)),
    );
    this.accounts = accountsOf(run);
    this.audience = run.audience;
    this.notes = new Set(ofType(events, "note").map(({ text }) => text));
    attempt.observe((event) => {
      this.count(event);
      // A run whose last turn is its answer has finished, so turns and dollars are checked only when more is to come.
      if (event.type === "tool_call") this.enforce(this.findReached());
      if (event.type === "tool_result") this.mayHaveUnsavedCost = false;
      if (event.type !== "model_call") return;
      this.mayHaveUnsavedCost = true;
      this.warnOnce(explainEstimate(event));
    });
  }

  /**
   * A harness reports a step that made no valid call in its own time, often after it has asked the model for the next
   * one. Model calls pass through the server, so their count is never late.
   */
  private get turns(): number {
    return Math.max(this.steps.size, this.modelCalls.size - this.summaries);
  }

  /** Whether the run may take another turn. */
  get hasRoom(): boolean {
    return this.findReached() === undefined;
  }

  /** From now on, the time limit applies even in the middle of a call. */
  startClock(): void {
    const clock = setInterval(() => {
      const limit = this.findReached({ turns: 0, usd: 0 });
      this.enforce(limit);
      if (limit) this.writeUp.turnToolsOff();
    }, CLOCK_MS);
    this.attempt.onClose(() => clearInterval(clock));
  }

  /**
   * Turns tools off if a limit has been reached, so that the coming model call is the write-up. If a budget is used up,
   * it ends the run and rejects: a write-up would be a second call past the budget. Near a budget, it first waits
   * for parallel calls to end.
   */
  beforeModelCall(call: PlannedCall): Promise<void> {
    return this.inFlight.admit(call, () => this.check());
  }

  /** Call this once a call's cost is saved, or once it has failed. */
  afterModelCall(id: string): void {
    this.inFlight.end(id).catch(logError("could not lower a run's reservation"));
  }

  private async check(): Promise<Standing[]> {
    const { services, attempt } = this;
    const { id, requester } = attempt.run;
    // Every run saves its last call before it checks, so each has at most one call that the others cannot see.
    if (this.mayHaveUnsavedCost) await attempt.record();
    const [today, standings] = await retryOutage(services, () =>
      Promise.all([spentToday(services, requester.id, id), loadStandings(services, this.accounts)]),
    );
    this.enforceBudgets(standings);
    this.today = today;
    this.enforce(this.findReached());
    this.writeUp.turnToolsOff();
    return standings;
  }

  private enforceBudgets(standings: Standing[]): void {
    const refusal = describeSpentBudget(standings, this.audience);
    if (refusal) {
      if (!this.attempt.signal.aborted) this.attempt.record(note(refusal));
      this.attempt.end({ status: "stopped", reply: refusal });
      throw new AppError("rate_limited", refusal);
    }
    // A reply that is posted on a forge may be public, so it carries no warnings about the team's budgets.
    if (this.audience === "thread") for (const text of describeLowBudgets(standings)) this.warnOnce(text);
  }

  private warnOnce(text: string | undefined): void {
    if (!text || this.notes.has(text)) return;
    this.notes.add(text);
    this.attempt.record(warning(text));
  }

  private count(event: NewEvent): void {
    if (event.type === "model_call") this.usd += Math.max(event.costUsd ?? 0, event.estimate?.usd ?? 0);
    if (event.type === "model_call_started") this.modelCalls.add(event.id);
    if (event.type === "model_call" && (event.status !== 200 || event.partial)) this.modelCalls.delete(event.id);
    if (event.type === "compaction") this.summaries++;
    if (event.type === "text" || event.type === "tool_call") this.steps.add(event.step);
  }

  /** Returns a sentence that names the first limit that has been reached. `ignored` overrides what is not to be checked. */
  private findReached(ignored: Partial<Spent> = {}): string | undefined {
    const { limits } = this.services.config.current;
    const { today, usd } = this;
    const own = {
      minutes: (Date.now() - this.startedAt - this.attempt.activity.idleMs) / 60_000,
      turns: this.turns,
      usd,
    };
    const ofRun = findReachedLimit({ ...own, ...ignored }, limits, "limits");
    if (ofRun) return `This run has reached its limit of ${ofRun}.`;
    const all = { minutes: own.minutes + today.minutes, turns: own.turns + today.turns, usd: usd + today.usd };
    const ofDay = findReachedLimit({ ...all, ...ignored }, limits.daily ?? {}, "limits.daily");
    return ofDay && `${this.attempt.run.requester.name} has reached the daily limit of ${ofDay}.`;
  }

  private enforce(limit: string | undefined): void {
    if (!limit || this.writeUp.hasBegun) return;
    this.attempt.record(note(limit));
    this.writeUp.begin(limit);
  }
}

/** Returns how long the run has worked. Neither a wait for a person nor the time between a crash and a start counts. */
export function workedMs(events: readonly RunEvent[]): number {
  let total = 0;
  let from: number | undefined;
  for (const event of events) {
    // A lost model call is closed by a later attempt, so its time says nothing about the attempt that made it.
    const showsWork = event.type === "tool_call" || (event.type === "model_call" && event.status !== LOST_STATUS);
    if (event.type === "started" || event.type === "approval_decided") from = Date.parse(event.at);
    else if (from !== undefined && event.type === "tool_result") from += event.details?.idleMs ?? 0;
    else if (from !== undefined && showsWork) {
      total += Date.parse(event.at) - from;
      from = Date.parse(event.at);
    }
  }
  return total;
}

const SET_PRICE = "An admin can set its price under `providers`.";

/** Returns a warning if the limits cannot count this call at its real cost. */
function explainEstimate({ model, estimate, partial }: EventData["model_call"]): string | undefined {
  switch (estimate?.price) {
    case "highest":
      return `${model} has no known price, so the spending limits count it at its provider's highest listed price. ${SET_PRICE}`;
    case "tokens":
      return `${model} has no known price and its provider lists none, so its tokens are limited instead: ${TOKENS_PER_DOLLAR.toLocaleString("en")} for each dollar of the spending limits. ${SET_PRICE}`;
    case "own":
      return partial
        ? undefined
        : `${model} did not report its usage, so the spending limits count an estimate from the size of each call.`;
    default:
      return undefined;
  }
}
