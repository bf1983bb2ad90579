import { isAbsolute } from "node:path";
import { warning } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { listRepos } from "#machine/git/repos.ts";
import { openThreadMirror, type ThreadMirror } from "#machine/git/thread-branches.ts";
import { requireRepo } from "#platform/access/repo-rights.ts";
import type { WorkspaceOwner } from "./owner.ts";

/**
 * Fetches a thread's other repos, each of which the requester must be able to read. One that has been removed is left
 * out, so that it does not block the thread.
 */
export async function openOtherRepos(
  services: Services,
  run: WorkspaceOwner,
  names: readonly string[],
): Promise<ThreadMirror[]> {
  if (names.length === 0) return [];
  const registered = new Set((await listRepos(services)).map(({ name }) => name));
  const { kept = [], removed = [] } = Object.groupBy(names, (name) =>
    registered.has(name) || isAbsolute(name) ? "kept" : "removed",
  );
  for (const name of kept) requireRepo(run.requester, name, "read", run.channelId);
  for (const name of removed) await run.record(warning(`${name} is not a repo any more, so it is not checked out.`));
  return Promise.all(kept.map((name) => openThreadMirror(services, run, name)));
}
