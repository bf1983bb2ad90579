import type { EventData } from "#core/events.ts";
import type { DbClient } from "#platform/db/driver.ts";

type Note = EventData["note"];

const SEE_THE_PAGE = "The run's page has a warning that is not shown here.";

/** Returns the warnings that no later note on the same topic has replaced. */
export function currentWarnings(notes: readonly Note[]): Note[] {
  const newest = new Map(notes.map((note) => [note.topic, note]));
  return notes.filter((note) => note.warning && (!note.topic || newest.get(note.topic) === note));
}

/**
 * Returns a run's warnings in words that anyone may read. A warning can name people, grants, paths and raw errors, so
 * one that has no `publicText` is only pointed to. Pass `warnings` if the run has ended.
 */
export async function publicWarnings(
  db: DbClient,
  { id, warnings }: { id: string; warnings?: string[] },
): Promise<string[]> {
  const rows = await db.event.findMany({
    where: { type: "note", run: { OR: [{ id }, { parentId: id }] } },
    orderBy: [{ runId: "asc" }, { seq: "asc" }],
  });
  const notes = rows.map(({ data }) => data as Note);
  const publicTexts = new Map(notes.map(({ text, publicText }) => [text, publicText]));
  const texts = warnings ?? currentWarnings(notes).map(({ text }) => text);
  return [...new Set(texts.map((text) => publicTexts.get(text) ?? SEE_THE_PAGE))];
}
