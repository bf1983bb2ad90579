import { hash } from "node:crypto";
import { z } from "zod";
import { type Actor, command } from "#core/command.ts";
import type { Route } from "#core/feature.ts";
import { whileAllowed } from "#platform/access/changes.ts";
import { requireActor } from "#platform/access/request-actor.ts";
import { visibleRuns } from "#platform/access/visibility.ts";
import type { Db } from "#platform/db/driver.ts";
import { eventStream } from "../event-stream.ts";
import { followBoard, type Mark, readBoard } from "./board.ts";
import { changesBetween, type Subject, stateOf } from "./changes.ts";

/** What every open page follows. */
export interface Pulse {
  approvals: number;
  /** Changes when a run that the viewer can see starts, changes status or is held. */
  version: string;
  /** Since the last frame. A stream's first has none, so anything may have changed if its version has. */
  changed?: Subject[];
}

/** Narrows boards to what a person may see. That turns on a run's requester, channel and repos, so each combination is asked about once. */
function sightOf(db: Db, actor: Actor): (board: Mark[]) => Promise<Mark[]> {
  const known = new Map<string, boolean>();
  const keyOf = (mark: Mark): string => JSON.stringify([mark.requesterId, mark.channelId, mark.repo, mark.threadRepo]);
  return async (board) => {
    const fresh = new Map(board.filter((mark) => !known.has(keyOf(mark))).map((mark) => [keyOf(mark), mark.id]));
    if (fresh.size > 0) {
      const where = { id: { in: [...fresh.values()] }, ...visibleRuns(actor) };
      const seen = new Set((await db.run.findMany({ where, select: { id: true } })).map(({ id }) => id));
      for (const [key, id] of fresh) known.set(key, seen.has(id));
    }
    return board.filter((mark) => known.get(keyOf(mark)));
  };
}

function pulseOf(board: Mark[]): Pulse {
  return {
    approvals: board.flatMap(({ held }) => held).length,
    version: hash("sha256", board.map(stateOf).join(), "base64url"),
  };
}

export const pulse = command({
  name: "dashboard.pulse",
  summary: "Count what is waiting, and mark the state of the runs",
  internal: true,
  input: z.strictObject({}),
  run: async ({ db, sql, actor }) => pulseOf(await sightOf(db, actor)(await readBoard(sql))),
});

export const pulseStream: Route = async (services, request) => {
  const actor = await requireActor(services, request);
  return eventStream(request, actor.id, async (send, gone) => {
    let narrow = sightOf(services.db, actor);
    let newest: Mark[] | undefined;
    let sent: Mark[] | undefined;
    async function tell(everyones: Mark[]): Promise<void> {
      const board = await narrow(everyones);
      const changed = sent && changesBetween(sent, board, actor.id);
      if (changed?.length !== 0) send("pulse", { ...pulseOf(board), changed });
      sent = board;
    }
    gone.throwIfAborted();
    const over = Promise.withResolvers<void>();
    let last = Promise.resolve();
    function show(board: Mark[]): void {
      newest = board;
      last = last.then(() => tell(board)).catch(over.reject);
    }
    async function recheck(current: Actor): Promise<void> {
      narrow = sightOf(services.db, current);
      if (newest) show(newest);
    }
    await whileAllowed({ ...services, actor, signal: gone }, recheck, (signal) => {
      signal.addEventListener("abort", () => over.resolve());
      return over.promise.finally(followBoard(services, show));
    });
  });
};
