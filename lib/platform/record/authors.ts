import { ofType } from "#core/events.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { readEvents } from "./read.ts";

/** Returns the names of the people who have written to a run, or to a run that started it. */
export async function listAuthors(db: DbClient, runId: string): Promise<string[]> {
  const [events, run] = await Promise.all([
    readEvents(db, runId, { types: ["message"] }),
    db.run.findUnique({ where: { id: runId }, select: { parentId: true } }),
  ]);
  const authors = ofType(events, "message").flatMap(({ author }) => author || []);
  return [...new Set([...authors, ...(run?.parentId ? await listAuthors(db, run.parentId) : [])])];
}
