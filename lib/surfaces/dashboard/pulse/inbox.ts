import type { Actor } from "#core/command.ts";
import { type InboxItem, listInbox } from "#features/inbox/items.ts";
import type { Db } from "#platform/db/driver.ts";

const MAX_NOTICES = 10;

export interface InboxSummary {
  count: number;
  /** The newest of the viewer's own items, for browser notifications. */
  notices: Pick<InboxItem, "id" | "kind" | "title" | "text" | "href">[];
}

export async function summarizeInbox(db: Db, actor: Actor): Promise<InboxSummary> {
  const items = await listInbox(db, actor);
  const own = items.filter(({ isOwn }) => isOwn).slice(0, MAX_NOTICES);
  return {
    count: items.length,
    notices: own.map(({ id, kind, title, text, href }) => ({ id, kind, title, text, href })),
  };
}
