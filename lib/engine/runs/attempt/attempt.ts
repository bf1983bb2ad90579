import type { Actor } from "#core/command.ts";
import type { Effort, HarnessName, HarnessScope, Mode, Preset } from "#core/constants.ts";
import { isAppError } from "#core/errors.ts";
import type { NewEvent } from "#core/events.ts";
import { toAppError } from "#core/http.ts";
import { logError } from "#core/log.ts";
import { toOutageError } from "#core/outage.ts";
import type { Services } from "#core/services.ts";
import { Subagents } from "#engine/harness/subagents.ts";
import type { Model } from "#engine/models/model.ts";
import { toActor } from "#platform/access/users.ts";
import type { RunKind } from "#platform/db/generated/client.ts";
import { modeOf, presetOf } from "#platform/db/run-row.ts";
import type { Entry } from "#platform/record/append.ts";
import { Drafts } from "#platform/record/drafts.ts";
import { openWriter, type Writer } from "#platform/record/writer.ts";
import { interruptedResult } from "../calls.ts";
import { modelOfRun } from "../choose.ts";
import type { Outcome } from "../finish.ts";
import type { RunRow } from "../view.ts";
import { Activity } from "../waiting/activity.ts";

/** What was settled when the run was requested. Only `branch` can change, if its name collides with one of the repo's. */
export type RunFacts = Readonly<{
  id: string;
  kind: RunKind;
  threadId: string;
  /** Runs with the same key share their turns and their workspace. */
  history: string;
  parentId: string | null;
  channelId: string | null;
  requester: Actor;
  request: string;
  agent: string;
  preset: Preset;
  harness: HarnessName;
  harnessScope: HarnessScope;
  model: Model;
  effort: Effort | null;
  repo: string | null;
}> & { branch: string | null };

/** An attempt either ends its run with an outcome, or leaves the run for another attempt. */
export type AttemptEnd = Outcome | "host-lost" | "host-lost-alone" | "released" | "parked";

type CleanUp = () => Promise<void> | void;

/** One worker's work on a run, from claiming it until the run ends or the worker lets it go. */
export class Attempt {
  readonly run: RunFacts;
  /** Counts from 1. The database rejects writes from any attempt but the newest. */
  readonly number: number;
  /** How strongly the run is suspected of crashing its host. Above 0, it is kept off the shared host. */
  readonly suspicion: number;
  /** A person can change the mode while the run is live. */
  mode: Mode;
  /** Set once the run must write up. The gate then refuses every call with this text. */
  toolsOff: string | undefined;
  readonly subagents: Subagents = new Subagents();
  readonly activity: Activity = new Activity();
  readonly drafts: Drafts;
  /** Aborts when the attempt ends, for any reason. */
  readonly signal: AbortSignal;
  /** Resolves once the attempt has ended, everything is recorded, and nothing is left running. */
  readonly closed: Promise<AttemptEnd>;

  private readonly controller = new AbortController();
  private readonly ended = Promise.withResolvers<AttemptEnd>();
  private readonly writer: Writer;
  private readonly observers: ((event: NewEvent) => void)[] = [];
  private readonly pending = new Set<Promise<unknown>>();
  private readonly cleanUps: CleanUp[] = [];
  private hasLostWrites = false;

  /** Throws if the run's model has left the config. */
  constructor(services: Services, row: RunRow, suspicion: number) {
    const model = modelOfRun(services, row.model);
    this.run = { ...row, requester: toActor(row.requester), preset: presetOf(row), model };
    this.number = row.attempt;
    this.suspicion = suspicion;
    this.mode = modeOf(row);
    this.signal = this.controller.signal;
    this.drafts = new Drafts(services.bus, row.id);
    this.writer = openWriter(services, row.id, row.attempt, (error) => {
      this.hasLostWrites = true;
      // The writer throws an AppError only when another worker owns the run.
      if (isAppError(error)) this.end("released");
      else this.abandon(error);
    });
    this.closed = this.ended.promise.then((end) => this.close(end));
  }

  /** Resolves once the events are durable. Rejects if another worker has taken the run. */
  readonly record = (...events: NewEvent[]): Promise<void> => {
    for (const event of events) this.drafts.settle(event);
    const written = this.writer(events);
    for (const event of events) for (const observer of this.observers) observer(event);
    return written;
  };

  /** Stores pieces of the harness's own transcript, in order with the events. */
  storeTranscript(entries: Entry[]): Promise<void> {
    return this.writer([], entries);
  }

  /** Calls the listener with each event that this attempt records from now on. */
  observe(listener: (event: NewEvent) => void): void {
    this.observers.push(listener);
  }

  /** Only the first call counts. */
  end(end: AttemptEnd): void {
    this.ended.resolve(end);
    this.controller.abort();
  }

  fail(error: string): void {
    this.end({ status: "failed", error });
  }

  /** Ends the attempt because of an error. After a database outage the run resumes later. Otherwise it fails. */
  readonly abandon = (error: unknown): void => {
    if (this.signal.aborted) return;
    if (isDatabaseOutage(error)) this.end("released");
    else this.fail(toAppError(error).message);
  };

  /** Keeps the run from ending until this work, which still has something to record, is done. */
  waitFor(work: Promise<unknown>): void {
    const settled: Promise<unknown> = work.catch(() => {}).then(() => this.pending.delete(settled));
    this.pending.add(settled);
  }

  /** Registers a step for when the attempt ends. The steps run in reverse order. */
  readonly onClose = (step: CleanUp): void => {
    if (this.signal.aborted) cleanUp(step);
    else this.cleanUps.unshift(step);
  };

  /** Returns events that keep what people had already seen of a run that is stopped midway. */
  private draftEvents(): NewEvent[] {
    const { texts, outputs } = this.drafts.unrecorded();
    return [
      ...texts.map(({ kind, step, text }) => ({ type: kind, step, text })),
      ...outputs.map(({ tail, ms, ...call }) => interruptedResult({ ...call, tool: "bash" }, ms, tail)),
    ];
  }

  private async close(end: AttemptEnd): Promise<AttemptEnd> {
    for (const step of this.cleanUps) await cleanUp(step);
    await Promise.all(this.pending);
    this.drafts.close();
    const isStopped = typeof end !== "string" && end.status === "stopped";
    await this.record(...(isStopped ? this.draftEvents() : [])).catch(() => {});
    // A run has not succeeded unless its whole record was written.
    return this.hasLostWrites && typeof end !== "string" && end.status === "succeeded" ? "released" : end;
  }
}

/** A run waits out a full disk only if the database reported it. Otherwise the failure can still be recorded. */
function isDatabaseOutage(error: unknown): boolean {
  return toOutageError(error) !== undefined && (error as NodeJS.ErrnoException).code !== "ENOSPC";
}

function cleanUp(step: CleanUp): Promise<void> {
  return Promise.try(step).catch(logError("could not clean up after a run"));
}

/** Makes one attempt at a run. `start` sets it going, and this resolves when it is over. `shutdown` releases it early. */
export async function runAttempt(
  services: Services,
  row: RunRow,
  { shutdown, suspicion = 0 }: { shutdown: AbortSignal; suspicion?: number },
  start: (attempt: Attempt) => Promise<void>,
): Promise<AttemptEnd> {
  if (row.requester.disabledAt) return { status: "stopped" };
  if (shutdown.aborted) return "released";
  // A run that never called its model has nothing to write up.
  if (row.stop === "hard" || (row.stop && row.modelCalls === 0)) return { status: "stopped" };
  try {
    const attempt = new Attempt(services, row, suspicion);
    shutdown.addEventListener("abort", () => attempt.end("released"), { signal: attempt.signal });
    start(attempt).catch(attempt.abandon);
    return attempt.closed;
  } catch (error) {
    return { status: "failed", error: toAppError(error).message };
  }
}
