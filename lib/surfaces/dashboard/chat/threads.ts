import { z } from "zod";
import { command } from "#core/command.ts";
import type { Status } from "#core/constants.ts";
import { headline } from "#core/text.ts";
import { isSharedWith, visibleRuns } from "#platform/access/visibility.ts";

// Finds the threads of the user's newest turns. A thread with no title is named by the user's first turn in it, and
// the turns of a thread that is shared with them count as theirs.
const THREADS = `
WITH turns AS NOT MATERIALIZED (
  SELECT id, "threadId" AS thread, request AS text, status::text, "createdAt" AS at FROM runs WHERE "requesterId" = $1 AND "parentId" IS NULL AND NOT deleted
  UNION ALL
  SELECT id, "threadId", request, status::text, "createdAt" FROM runs JOIN thread_shares USING ("threadId")
  WHERE "userId" = $1 AND "requesterId" <> $1 AND "parentId" IS NULL
  UNION ALL
  SELECT id, chat, text, NULL, "createdAt" FROM chat_commands WHERE "userId" = $1),
recent AS (
  (SELECT * FROM turns WHERE status IS NULL ORDER BY id DESC LIMIT 500)
  UNION ALL
  (SELECT * FROM turns WHERE status IS NOT NULL ORDER BY id DESC LIMIT 500)),
newest AS (
  SELECT thread, max(at) AS at, (array_agg(status ORDER BY at DESC) FILTER (WHERE status IS NOT NULL))[1] AS status
  FROM recent GROUP BY thread ORDER BY 2 DESC LIMIT 60)
SELECT thread AS id, at, status,
  (SELECT left(text, 200) FROM turns WHERE turns.thread = newest.thread ORDER BY turns.status IS NULL, turns.at LIMIT 1) AS title
FROM newest ORDER BY at DESC`;

export const chatThreads = command({
  name: "dashboard.threads",
  summary: "List the threads that you last wrote in",
  internal: true,
  input: z.strictObject({}),
  async run({ db, sql, actor }) {
    const rows = await sql.query<{ id: string; at: Date; status: Status | null; title: string }>(THREADS, [actor.id]);
    const where = { id: { in: rows.map(({ id }) => id) }, runs: { some: visibleRuns(actor) } };
    const first = {
      where: { parentId: null },
      orderBy: { id: "asc" },
      take: 1,
      select: { requesterId: true },
    } as const;
    const threads = await db.thread.findMany({
      where,
      select: { id: true, title: true, channelId: true, runs: first },
    });
    // The title describes the first request, which is private in a thread that has no channel and is not shared.
    const visible = new Map(
      threads.map(({ id, title, channelId, runs }) => {
        const mayRead = actor.admin || channelId || runs[0]?.requesterId === actor.id || isSharedWith(actor, id);
        return [id, mayRead ? title : null];
      }),
    );
    // A thread with no status contains only commands.
    const shown = rows.filter(({ id, status }) => status === null || visible.has(id));
    return {
      threads: shown.map((row) => ({
        ...row,
        at: row.at.toISOString(),
        title: visible.get(row.id) ?? headline(row.title),
      })),
    };
  },
});
