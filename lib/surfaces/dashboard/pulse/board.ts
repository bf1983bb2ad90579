import { setTimeout as sleep } from "node:timers/promises";
import { LIVE_STATUSES, type Status } from "#core/constants.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { watch } from "#platform/db/bus.ts";
import type { Sql } from "#platform/db/driver.ts";
import { ANY_RUN } from "#platform/record/topics.ts";

/** The state of a run that open pages watch for changes. */
export interface BoardEntry {
  id: string;
  status: Status;
  threadId: string;
  parentId: string | null;
  requesterId: string;
  surface: string;
  channelId: string | null;
  repo: string | null;
  /** The repo of the run's thread, which may have been set after this run. */
  threadRepo: string | null;
  /** The ids of the run's pending approvals. */
  held: string[];
}

/** The minimum time between polls. Busy runs send many notifications per second. */
const MIN_POLL_MS = 750;

// The newest runs are included to catch a run that starts and ends between two polls.
const BOARD = `
SELECT id, status::text, "threadId", "parentId", "requesterId", surface, "channelId", repo,
  (SELECT repo FROM threads WHERE threads.id = "threadId") AS "threadRepo",
  ARRAY(SELECT id FROM approvals WHERE runs.status = 'waiting' AND "runId" = runs.id AND status = 'pending' ORDER BY id) AS held
FROM runs WHERE NOT deleted AND id IN (
  (SELECT id FROM runs WHERE status IN (${LIVE_STATUSES.map((status) => `'${status}'`)}) ORDER BY id LIMIT 2000)
  UNION (SELECT id FROM runs ORDER BY id DESC LIMIT 30))
ORDER BY id`;

/** Returns the board: the live runs and the newest runs of all users. */
export const readBoard = (sql: Sql): Promise<BoardEntry[]> => sql.query<BoardEntry>(BOARD);

type Listener = (board: BoardEntry[]) => void;

const listeners = new Set<Listener>();
let following: { stop: AbortController; board?: BoardEntry[] } | undefined;

function startFollowing({ sql, bus }: Pick<Services, "sql" | "bus">): NonNullable<typeof following> {
  const state: NonNullable<typeof following> = { stop: new AbortController() };
  const { signal } = state.stop;
  async function poll(): Promise<undefined> {
    const board = await readBoard(sql);
    if (!signal.aborted && JSON.stringify(board) !== JSON.stringify(state.board)) {
      state.board = board;
      for (const listener of listeners) listener(board);
    }
    await sleep(MIN_POLL_MS);
  }
  void (async () => {
    while (!signal.aborted)
      await watch(bus, ANY_RUN, poll, signal).catch((error) => {
        if (!signal.aborted) logError("could not read the live runs")(error);
        return sleep(MIN_POLL_MS);
      });
  })();
  return state;
}

/**
 * Calls the listener with the board now and after each change, and returns a function that unsubscribes. A node polls
 * once for all its open pages, and stops when there are none.
 */
export function followBoard(services: Pick<Services, "sql" | "bus">, listener: Listener): () => void {
  listeners.add(listener);
  following ??= startFollowing(services);
  if (following.board) listener(following.board);
  return () => {
    listeners.delete(listener);
    if (listeners.size > 0) return;
    following?.stop.abort();
    following = undefined;
  };
}
