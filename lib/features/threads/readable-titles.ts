import type { Actor } from "#core/command.ts";
import { visibleRuns } from "#platform/access/visibility.ts";
import type { DbClient } from "#platform/db/driver.ts";

/**
 * Returns these threads' titles by id. A title describes the first request, so it is left out if the actor cannot see
 * that run, as when they only commented on the thread's pull request.
 */
export async function loadReadableTitles(db: DbClient, actor: Actor, ids: string[]): Promise<Map<string, string>> {
  if (ids.length === 0) return new Map();
  const threads = await db.thread.findMany({
    where: { id: { in: ids }, title: { not: null } },
    select: { runs: { where: { parentId: null }, orderBy: { id: "asc" }, take: 1, select: { id: true } } },
  });
  if (threads.length === 0) return new Map();
  const visible = await db.run.findMany({
    where: { id: { in: threads.flatMap(({ runs }) => runs[0]?.id ?? []) }, ...visibleRuns(actor) },
    select: { thread: { select: { id: true, title: true } } },
  });
  return new Map(visible.flatMap(({ thread: { id, title } }) => (title ? [[id, title] as const] : [])));
}
