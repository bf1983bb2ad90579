import type { Effort, HarnessName, Mode } from "#core/constants.ts";
import { Fault, isFault } from "#core/errors.ts";
import type { NewEvent } from "#core/events.ts";
import { toFault } from "#core/http.ts";
import { newSecret } from "#core/ids.ts";
import type { LiveRun, Preset } from "#core/live-run.ts";
import { logged } from "#core/log.ts";
import { outageOf } from "#core/outage.ts";
import type { Services } from "#core/services.ts";
import { Subagents } from "#engine/harness/subagents.ts";
import { toActor } from "#platform/access/users.ts";
import { retryOutage } from "#platform/db/retry.ts";
import { openWriter, type Writer } from "#platform/record/writer.ts";
import type { Outcome } from "../finish.ts";
import type { RunRow } from "../view.ts";

/** How an attempt ends: with the run, or with the run left for another attempt. */
export type Ending = Outcome | "host-lost" | "host-lost-alone" | "released";

export interface Attempt {
  row: RunRow;
  run: LiveRun;
  bearer: string;
  write: Writer;
  /** Shows the listener each event that this attempt writes from now on. */
  observe(listener: (event: NewEvent) => void): void;
  /** Rejects if another node has taken the run. */
  confirm(): Promise<void>;
  /** The first call wins. */
  end(ending: Ending): void;
  /** Resolves once it has ended, all is recorded, and nothing of it is left running. */
  closed: Promise<Ending>;
}

declare module "#core/live-run.ts" {
  interface LiveRun {
    /** Await this before spending. It rejects if another node has taken the run, as when this one was paused. */
    beforeModelCall(): Promise<void>;
  }
  interface Preset {
    /** Models to try, in order, when the run's own is failing. */
    fallbacks?: string[];
  }
}

const IS_HELD = `SELECT 1 FROM runs WHERE id = $1 AND attempt = $2 AND "endedAt" IS NULL`;

export function beginAttempt(services: Services, row: RunRow): Attempt {
  const { id, attempt, threadId, parentId, channelId, request, agent, harnessScope, branch } = row;
  const bearer = `${id}.${attempt}.${newSecret()}`;
  const over = new AbortController();
  const ended = Promise.withResolvers<Ending>();
  const pending = new Set<Promise<unknown>>();
  const cleanUps: (() => Promise<void> | void)[] = [];
  const observers: ((event: NewEvent) => void)[] = [];
  let isWhole = true;

  function end(ending: Ending): void {
    ended.resolve(ending);
    services.live.delete(bearer);
    over.abort();
  }
  function abandon(error: unknown): void {
    if (over.signal.aborted) return;
    // Only trouble with the database is waited out. With a file that cannot be written, the person can be told.
    const passes = outageOf(error) && Object(error).code !== "ENOSPC";
    end(passes ? "released" : { status: "failed", error: toFault(error).message });
  }
  const pen = openWriter(services, id, attempt, (error) => {
    isWhole = false;
    // The writer's own fault says that the run is no longer this worker's.
    if (isFault(error)) end("released");
    else abandon(error);
  });
  const write: Writer = (events, entries) => {
    const written = pen(events, entries);
    for (const event of events) for (const observer of observers) observer(event);
    return written;
  };
  async function confirm(): Promise<void> {
    const { sql } = services;
    if (sql.kind === "embedded" || (await retryOutage(services, () => sql.query(IS_HELD, [id, attempt]))).length > 0)
      return;
    end("released");
    throw new Fault("conflict", "Another node has taken this run.");
  }
  const cleanUp = async (step: () => Promise<void> | void): Promise<void> =>
    Promise.try(step).catch(logged("could not clean up after a run"));

  // What is missing here is set before the bearer is given out.
  const run = {
    id,
    attempt,
    threadId,
    parentId,
    channelId,
    request,
    agent,
    harnessScope,
    branch,
    requester: toActor(row.requester),
    preset: row.preset as unknown as Preset,
    harness: row.harness as HarnessName,
    effort: row.effort as Effort | null,
    mode: row.mode as Mode,
    signal: over.signal,
    record: (...events) => write(events),
    subagents: new Subagents(),
    abandon,
    fail: (error) => end({ status: "failed", error }),
    waitFor(work) {
      const settled: Promise<unknown> = work.catch(() => {}).then(() => pending.delete(settled));
      pending.add(settled);
    },
    onClose: (step) => void (over.signal.aborted ? cleanUp(step) : cleanUps.unshift(step)),
  } as LiveRun;

  const closed = ended.promise.then(async (ending) => {
    for (const step of cleanUps) await cleanUp(step);
    await Promise.all(pending);
    await write([]).catch(() => {});
    // A run has not succeeded until the record shows how.
    return isWhole || typeof ending === "string" || ending.status !== "succeeded" ? ending : "released";
  });
  return { row, run, bearer, write, confirm, end, closed, observe: (listener) => void observers.push(listener) };
}
