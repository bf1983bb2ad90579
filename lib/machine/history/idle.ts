import { basename } from "node:path";
import type { Services } from "#core/services.ts";
import { git } from "#machine/git/git.ts";
import { type Mirror, mirrorFolder, refreshMirror } from "#machine/git/mirror.ts";
import { getRepo } from "#machine/git/repos.ts";
import type { WorkspaceCopy } from "#machine/workspace/folders.ts";
import { repairCheckout } from "./restore.ts";
import { findNewestSnapshot, lastPackedCommit } from "./rows.ts";
import { TooLargeError, takeSnapshot } from "./snapshot.ts";

/**
 * Fetches the mirror that a copy borrows from, which may have been deleted. Returns undefined if the repo is not served
 * from that folder any more.
 */
async function fetchAgain(
  services: Services,
  name: string,
  folder: string,
  signal: AbortSignal,
): Promise<Mirror | undefined> {
  const repo = await getRepo(services, name).catch(() => undefined);
  return repo && mirrorFolder(services, repo) === folder ? refreshMirror(services, repo, signal) : undefined;
}

/** Saves an idle copy's work to the database. Returns false if some of it cannot be saved. */
export async function saveIdleCopy(
  services: Services,
  folder: string,
  { id: copy, threadId, runId, mirror: borrowed, submodules }: WorkspaceCopy,
  signal: AbortSignal,
): Promise<boolean> {
  const { db } = services;
  const workspace = decodeURIComponent(basename(folder));
  const stored = await db.checkpoint.findUnique({ where: { workspace } });
  const run = await db.run.findUnique({ where: { id: runId, threadId }, select: { repo: true, branch: true } });
  if (!run || (stored && stored.copy !== copy)) return true;

  // A copy from release 0.1.0 may have no snapshot.
  const { repo, branch, base } = (await findNewestSnapshot(db, { workspace })) ?? { ...run, base: "" };
  const isIntact = await git(borrowed.folder, ["cat-file", "-e", borrowed.head]).then(Boolean, () => false);
  const mirror = isIntact ? borrowed : await fetchAgain(services, repo ?? "", borrowed.folder, signal);
  if (!mirror) return false;
  // A mirror that was made again lacks the commits that have left the repo since.
  await repairCheckout(services, { folder, mirror, signal }, workspace);
  const last = await lastPackedCommit(db, workspace);
  const snapshot = await takeSnapshot(services, { folder, mirror, submodules, signal }, { base, last }).catch(
    (error) => {
      if (!(error instanceof TooLargeError)) throw error;
    },
  );
  if (!snapshot || snapshot.leftOut.length > 0) return false;
  if (!snapshot.pack) return true;

  const { summary: _, ...state } = snapshot;
  await db.$transaction(async (tx) => {
    const savedAt = new Date();
    // Another node may have taken the workspace meanwhile.
    const { count } = await (stored
      ? tx.checkpoint.updateMany({ where: { workspace, copy }, data: { savedAt } })
      : tx.checkpoint.createMany({
          data: { workspace, threadId, runId, copy, afterCall: "", savedAt },
          skipDuplicates: true,
        }));
    const place = { workspace, threadId, repo: repo ?? "", branch: branch ?? "", base };
    if (count > 0) await tx.snapshot.createMany({ data: { ...place, ...state, before: last ?? state.commit } });
  });
  return true;
}
