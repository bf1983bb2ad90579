import { toActor } from "#access/users.ts";
import { isFault } from "#core/errors.ts";
import { newSecret } from "#core/ids.ts";
import type { LiveRun, Preset } from "#core/live-run.ts";
import { logged } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import type { Effort, HarnessName, Mode } from "#core/words.ts";
import { openWriter, type Writer } from "#record/writer.ts";
import type { Outcome } from "../finish.ts";
import type { RunRow } from "../view.ts";

/** How an attempt ends: with the run, or with the run left for another attempt. */
export type Ending = Outcome | "host-lost" | "released" | "taken";

export interface Attempt {
  row: RunRow;
  run: LiveRun;
  bearer: string;
  write: Writer;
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

export function beginAttempt(services: Services, row: RunRow): Attempt {
  const { id, attempt, threadId, parentId, channelId, request, agent, harnessScope, branch } = row;
  const bearer = `${id}.${attempt}.${newSecret()}`;
  const over = new AbortController();
  const ended = Promise.withResolvers<Ending>();
  const pending = new Set<Promise<unknown>>();
  const cleanUps: (() => Promise<void> | void)[] = [];

  function end(ending: Ending): void {
    ended.resolve(ending);
    services.live.delete(bearer);
    over.abort();
  }
  const write = openWriter(services, id, attempt, (error) => {
    if (!isFault(error)) logged("could not write a run's record")(error);
    end(isFault(error) ? "taken" : "released");
  });
  const cleanUp = async (step: () => Promise<void> | void): Promise<void> =>
    Promise.try(step).catch(logged("could not clean up after a run"));

  // `model` and `gate` are set before the bearer is given out.
  const run = {
    ...{ id, attempt, threadId, parentId, channelId, request, agent, harnessScope, branch },
    requester: toActor(row.requester),
    preset: row.preset as unknown as Preset,
    harness: row.harness as HarnessName,
    effort: row.effort as Effort | null,
    mode: row.mode as Mode,
    signal: over.signal,
    record: (...events) => write(events),
    async beforeModelCall() {
      if (services.sql.kind !== "embedded") await write([]);
    },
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
    return ending;
  });
  return { row, run, bearer, write, end, closed };
}
