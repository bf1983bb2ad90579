import { basename } from "node:path";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { dropStores } from "#machine/history/store.ts";
import { GAP } from "#platform/db/bus.ts";
import { acquireFolder, discardFolder, listDataFolders, readCopy } from "./folders.ts";

/** Published once a thread has been deleted. */
export const THREADS_DELETED = "threads:deleted";

/** A disposable workspace has no marker, and is named after its run. */
function lastRunIn(folder: string): string {
  try {
    return readCopy(folder)?.runId ?? basename(folder);
  } catch {
    // One damaged marker must not keep the other folders from being removed.
    return basename(folder);
  }
}

/**
 * Removes this node's copies of deleted threads' workspaces. They are found by their last run, because a new thread may
 * have taken the same id.
 */
export async function removeDeletedWorkspaces({ db, env }: Services): Promise<void> {
  const folders = Map.groupBy(listDataFolders(env, "workspaces"), lastRunIn);
  if (folders.size === 0) return;
  const deleted = await db.run.findMany({
    where: { id: { in: [...folders.keys()] }, deleted: true },
    select: { id: true },
  });
  const removals = deleted.flatMap(({ id }) =>
    (folders.get(id) ?? []).map(async (folder) => {
      const release = await acquireFolder(folder);
      try {
        if (lastRunIn(folder) === id) discardFolder(env, folder);
      } finally {
        release();
      }
    }),
  );
  await Promise.all(removals);
}

/** Removes deleted threads' workspaces now, and whenever any node deletes one. Returns a function that stops this. */
export async function followDeletions(services: Services): Promise<() => Promise<void>> {
  let removing = Promise.resolve();
  function remove(): void {
    removing = removing
      .then(() => dropStores(services))
      .then(() => removeDeletedWorkspaces(services))
      .catch(logError("could not remove the workspaces of deleted threads"));
  }
  const subscriptions = [THREADS_DELETED, GAP].map((topic) => services.bus.subscribe(topic, remove));
  // A node that was down catches up before it takes a run.
  remove();
  await removing;
  return () => {
    for (const unsubscribe of subscriptions) unsubscribe();
    return removing;
  };
}
