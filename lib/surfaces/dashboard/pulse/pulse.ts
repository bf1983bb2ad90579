import { hash } from "node:crypto";
import { z } from "zod";
import { type Actor, command } from "#core/command.ts";
import type { Route } from "#core/feature.ts";
import { INBOX_CHANGED } from "#features/inbox/topics.ts";
import { whileAllowed } from "#platform/access/changes.ts";
import { requireActor } from "#platform/access/request-actor.ts";
import { isSharedWith, visibleRuns } from "#platform/access/visibility.ts";
import type { Db } from "#platform/db/driver.ts";
import { eventStream } from "../event-stream.ts";
import { type BoardEntry, followBoard, readBoard } from "./board.ts";
import { changesBetween, entryFingerprint, type Subject } from "./changes.ts";
import { summarizeInbox } from "./inbox.ts";

const INBOX_REFRESH_MS = 30_000;

/** The live summary that every open page subscribes to. */
export interface Pulse {
  /** Changes when a run that the viewer can see starts, changes status or is held. */
  version: string;
  /**
   * What changed since the previous event. A stream's first event omits it, so a new `version` there means that
   * anything may have changed.
   */
  changed?: Subject[];
}

/**
 * Returns a function that filters a board to the runs that the user may see. Visibility depends on a run's requester,
 * channel and repos, so each combination is queried only once.
 */
function visibilityFilter(db: Db, actor: Actor): (board: BoardEntry[]) => Promise<BoardEntry[]> {
  const known = new Map<string, boolean>();
  const keyOf = (mark: BoardEntry): string =>
    JSON.stringify([mark.requesterId, mark.channelId, mark.repo, mark.threadRepo, isSharedWith(actor, mark.threadId)]);
  return async (board) => {
    const unchecked = new Map(board.filter((mark) => !known.has(keyOf(mark))).map((mark) => [keyOf(mark), mark.id]));
    if (unchecked.size > 0) {
      const where = { id: { in: [...unchecked.values()] }, ...visibleRuns(actor) };
      const seen = new Set((await db.run.findMany({ where, select: { id: true } })).map(({ id }) => id));
      for (const [key, id] of unchecked) known.set(key, seen.has(id));
    }
    return board.filter((mark) => known.get(keyOf(mark)));
  };
}

function pulseOf(board: BoardEntry[]): Pulse {
  return {
    version: hash("sha256", board.map(entryFingerprint).join(), "base64url"),
  };
}

export const pulse = command({
  name: "dashboard.pulse",
  summary: "Count what is waiting, and mark the state of the runs",
  internal: true,
  input: z.strictObject({}),
  async run({ db, sql, actor }) {
    const [board, inbox] = await Promise.all([readBoard(sql), summarizeInbox(db, actor)]);
    return { pulse: pulseOf(await visibilityFilter(db, actor)(board)), inbox };
  },
});

export const pulseStream: Route = async (services, request) => {
  const actor = await requireActor(services, request);
  return eventStream(request, actor.id, async (send, disconnected) => {
    let filterVisible = visibilityFilter(services.db, actor);
    let newest: BoardEntry[] | undefined;
    let sent: BoardEntry[] | undefined;
    let viewer = actor;
    let sentInbox = "";
    async function sendInbox(): Promise<void> {
      const inbox = await summarizeInbox(services.db, viewer);
      if (JSON.stringify(inbox) !== sentInbox) send("inbox", inbox);
      sentInbox = JSON.stringify(inbox);
    }
    async function sendChanges(fullBoard: BoardEntry[]): Promise<void> {
      const board = await filterVisible(fullBoard);
      const changed = sent && changesBetween(sent, board, actor.id);
      if (changed?.length !== 0) send("pulse", { ...pulseOf(board), changed });
      sent = board;
      // An admin's threads are not listed as shared, though one may have been handed to them.
      const shared = viewer.sharedThreads?.map((id) => `thread:${id}`) ?? [];
      const isRelevant = (subject: Subject): boolean =>
        viewer.admin || subject === "own" || subject === "approvals" || shared.includes(subject);
      if (!changed || changed.some(isRelevant)) await sendInbox();
    }
    disconnected.throwIfAborted();
    const finished = Promise.withResolvers<void>();
    let last = Promise.resolve();
    function show(board: BoardEntry[]): void {
      newest = board;
      last = last.then(() => sendChanges(board)).catch(finished.reject);
    }
    function showInbox(): void {
      last = last.then(sendInbox).catch(finished.reject);
    }
    async function recheck(current: Actor): Promise<void> {
      viewer = current;
      filterVisible = visibilityFilter(services.db, current);
      if (newest) show(newest);
      showInbox();
    }
    await whileAllowed({ ...services, actor, signal: disconnected }, recheck, (signal) => {
      signal.addEventListener("abort", () => finished.resolve());
      // An item can also come or go with no event here, as when it grows too old or a forge's checks pass.
      const timer = setInterval(showInbox, INBOX_REFRESH_MS);
      signal.addEventListener("abort", () => clearInterval(timer));
      return finished.promise
        .finally(followBoard(services, show))
        .finally(services.bus.subscribe(INBOX_CHANGED, showInbox));
    });
  });
};
