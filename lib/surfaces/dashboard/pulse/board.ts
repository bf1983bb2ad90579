import { setTimeout as sleep } from "node:timers/promises";
import { LIVE_STATUSES, type Status } from "#core/constants.ts";
import { logged } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { watch } from "#platform/db/bus.ts";
import type { Sql } from "#platform/db/driver.ts";
import { ANY_RUN } from "#platform/record/topics.ts";

/** What the pages show of a run that can change. */
export interface Mark {
  id: string;
  status: Status;
  threadId: string;
  parentId: string | null;
  requesterId: string;
  channelId: string | null;
  repo: string | null;
  /** The repo of its thread, which may have taken one after this run. */
  threadRepo: string | null;
  /** Its calls that wait for a person. */
  held: string[];
}

/** Busy runs nudge many times a second. */
const REST_MS = 750;

// The newest are there for a run that starts and ends between two looks.
const BOARD = `
SELECT id, status::text, "threadId", "parentId", "requesterId", "channelId", repo,
  (SELECT repo FROM threads WHERE threads.id = "threadId") AS "threadRepo",
  ARRAY(SELECT id FROM approvals WHERE runs.status = 'waiting' AND "runId" = runs.id AND status = 'pending' ORDER BY id) AS held
FROM runs WHERE id IN (
  (SELECT id FROM runs WHERE status IN (${LIVE_STATUSES.map((status) => `'${status}'`)}) ORDER BY id LIMIT 2000)
  UNION (SELECT id FROM runs ORDER BY id DESC LIMIT 30))
ORDER BY id`;

/** Everyone's live and newest runs. */
export const readBoard = (sql: Sql): Promise<Mark[]> => sql.query<Mark>(BOARD);

type Listener = (board: Mark[]) => void;

const listeners = new Set<Listener>();
let following: { stop: AbortController; board?: Mark[] } | undefined;

function startFollowing({ sql, bus }: Pick<Services, "sql" | "bus">): NonNullable<typeof following> {
  const state: NonNullable<typeof following> = { stop: new AbortController() };
  const { signal } = state.stop;
  async function look(): Promise<undefined> {
    const board = await readBoard(sql);
    if (!signal.aborted && JSON.stringify(board) !== JSON.stringify(state.board)) {
      state.board = board;
      for (const listener of listeners) listener(board);
    }
    await sleep(REST_MS);
  }
  void (async () => {
    while (!signal.aborted)
      await watch(bus, ANY_RUN, look, signal).catch((error) => {
        if (!signal.aborted) logged("could not read the live runs")(error);
        return sleep(REST_MS);
      });
  })();
  return state;
}

/** Hands over the board now and whenever it changes. A node reads it once for all its open pages, and not at all for none. */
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
