import type { Context } from "#core/command.ts";
import type { Status } from "#core/constants.ts";
import { searchWords } from "#core/search-words.ts";
import { headline } from "#core/text.ts";
import { visibleRuns } from "#platform/access/visibility.ts";
import { loadReadableTitles } from "./readable-titles.ts";

const PAGE_THREADS = 60;

// Finds the threads of the user's newest turns. A thread with no title is named by the user's first turn in it, and
// the turns of a thread that is shared with them count as theirs. Only a search or a later page reads every turn.
// A comparison starts many threads at once, which would push the user's own out of the short list.
const THREADS = `
WITH turns AS NOT MATERIALIZED (
  SELECT id, "threadId" AS thread, request AS text, status::text, "createdAt" AS at FROM runs
  WHERE "requesterId" = $1 AND "parentId" IS NULL AND NOT deleted AND surface NOT IN ('schedule', 'trigger')
    AND ($4::int IS NULL OR NOT EXISTS (SELECT FROM trials WHERE "runId" = runs.id))
  UNION ALL
  SELECT id, "threadId", request, status::text, "createdAt" FROM runs JOIN thread_shares USING ("threadId")
  WHERE "userId" = $1 AND "requesterId" <> $1 AND "parentId" IS NULL
  UNION ALL
  SELECT id, chat, text, NULL, "createdAt" FROM chat_commands WHERE "userId" = $1 AND chat <> ''),
recent AS (
  (SELECT * FROM turns WHERE status IS NULL ORDER BY id DESC LIMIT $4::int)
  UNION ALL
  (SELECT * FROM turns WHERE status IS NOT NULL ORDER BY id DESC LIMIT $4::int)),
newest AS (
  SELECT thread, max(at) AS at, (array_agg(status ORDER BY at DESC) FILTER (WHERE status IS NOT NULL))[1] AS status
  FROM recent GROUP BY thread
  HAVING max(at) < coalesce($2::timestamptz, 'infinity') AND NOT EXISTS (
    SELECT FROM unnest($3::text[]) AS word
    WHERE NOT EXISTS (SELECT FROM turns WHERE turns.thread = recent.thread AND strpos(lower(text), lower(word)) > 0)
      AND NOT EXISTS (
        SELECT FROM threads WHERE id = recent.thread AND strpos(lower(title), lower(word)) > 0
          AND $1 = (SELECT "requesterId" FROM runs WHERE "threadId" = threads.id ORDER BY id LIMIT 1)))
  ORDER BY 2 DESC LIMIT ${PAGE_THREADS})
SELECT thread AS id, at, status,
  (SELECT left(text, 200) FROM turns WHERE turns.thread = newest.thread ORDER BY turns.status IS NULL, turns.at LIMIT 1) AS title
FROM newest ORDER BY at DESC`;

interface ThreadFilter {
  text?: string;
  /** The `next` of the page before. */
  before?: string;
  /** Reads every turn, and not only the newest. */
  all: boolean;
}

export interface ThreadPage {
  /** A thread with no status contains only commands. */
  threads: { id: string; at: string; status: Status | null; title: string }[];
  next?: string;
}

/** Returns the threads that the actor last wrote in or that are shared with them, newest first. */
export async function findThreads(
  { db, sql, actor }: Context,
  { text = "", before, all }: ThreadFilter,
): Promise<ThreadPage> {
  const rows = await sql.query<{ id: string; at: Date; status: Status | null; title: string }>(THREADS, [
    actor.id,
    before ?? null,
    searchWords(text.slice(0, 500)),
    all ? null : 500,
  ]);
  const ids = rows.map(({ id }) => id);
  const [threads, titles] = await Promise.all([
    db.thread.findMany({ where: { id: { in: ids }, runs: { some: visibleRuns(actor) } }, select: { id: true } }),
    loadReadableTitles(db, actor, ids),
  ]);
  const visible = new Set(threads.map(({ id }) => id));
  const shown = rows.filter(({ id, status }) => status === null || visible.has(id));
  return {
    next: rows[PAGE_THREADS - 1]?.at.toISOString(),
    threads: shown.map((row) => ({
      ...row,
      at: row.at.toISOString(),
      title: titles.get(row.id) ?? headline(row.title),
    })),
  };
}
