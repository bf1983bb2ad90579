import { basename } from "node:path";
import type { Services } from "#core/services.ts";
import type { WorkspaceCopy } from "#machine/workspace/folders.ts";
import { findNewestSnapshot, lastPackedCommit } from "./rows.ts";
import { TooLargeError, takeSnapshot } from "./snapshot.ts";

/** Saves an idle copy's work to the database. Returns false if some of it cannot be saved. */
export async function saveIdleCopy(
  services: Services,
  folder: string,
  { id: copy, threadId, runId, mirror }: WorkspaceCopy,
  signal: AbortSignal,
): Promise<boolean> {
  const { db } = services;
  const workspace = decodeURIComponent(basename(folder));
  const stored = await db.checkpoint.findUnique({ where: { workspace } });
  const run = await db.run.findUnique({ where: { id: runId, threadId }, select: { repo: true, branch: true } });
  if (!run || (stored && stored.copy !== copy)) return true;

  // A copy from release 0.1.0 may have no snapshot.
  const { repo, branch, base } = (await findNewestSnapshot(db, { workspace })) ?? { ...run, base: "" };
  const last = await lastPackedCommit(db, workspace);
  const snapshot = await takeSnapshot(services, { folder, mirror, signal }, { base, last }).catch((error) => {
    if (!(error instanceof TooLargeError)) throw error;
  });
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
