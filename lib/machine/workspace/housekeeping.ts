import { existsSync, statSync } from "node:fs";
import { basename } from "node:path";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { listBases, saveBases } from "./bases.ts";
import { removeDeletedWorkspaces } from "./deleted.ts";
import {
  acquireFolder,
  discardFolder,
  isFolderInUse,
  listDataFolders,
  markerPath,
  markUsed,
  readCopy,
  removeFolder,
  type WorkspaceCopy,
} from "./folders.ts";
import { takeSnapshot } from "./snapshot.ts";

const HOUR_MS = 3_600_000;

/** Saves an idle copy's work to the database. Returns false if some of it cannot be saved. */
async function saveIdle(
  services: Services,
  folder: string,
  copy: WorkspaceCopy,
  signal: AbortSignal,
): Promise<boolean> {
  const { db } = services;
  const workspace = decodeURIComponent(basename(folder));
  const { threadId, runId, base, mirror } = copy;
  const stored = await db.checkpoint.findUnique({ where: { workspace }, select: { copy: true, commit: true } });
  const isWanted = (stored?.copy ?? copy.id) === copy.id && (await db.thread.count({ where: { id: threadId } })) > 0;
  if (!isWanted) return true;

  const [bases] = await listBases(services, workspace);
  const snapshot = await takeSnapshot(services, { folder, mirror, signal }, base, bases?.saved ?? [], stored?.commit);
  if (!snapshot) return true;
  const { commit, bundle, leftOut } = snapshot;
  if (!bundle || leftOut.length > 0) return false;
  const data = { commit, bundle, leftOut, savedAt: new Date() };
  if (stored) await db.checkpoint.updateMany({ where: { workspace, copy: copy.id }, data });
  else
    await db.checkpoint.createMany({
      data: { workspace, threadId, runId, base, copy: copy.id, afterCall: "", ...data },
      skipDuplicates: true,
    });
  return true;
}

async function sweep(services: Services, signal: AbortSignal): Promise<void> {
  const { env, config } = services;
  const setups = listDataFolders(env, "setups");
  for (const folder of [...setups, ...listDataFolders(env, "workspaces")]) {
    const usedAt = statSync(markerPath(folder), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    // Runs copy a setup's result without locking it, so it is kept for at least an hour whatever the setting.
    const idleHours = Math.max(config.current.sandbox.idleHours, setups.includes(folder) ? 1 : 0);
    if (signal.aborted || isFolderInUse(folder) || Date.now() - usedAt < idleHours * HOUR_MS) continue;
    const release = await acquireFolder(folder);
    try {
      const copy = setups.includes(folder) ? undefined : readCopy(folder);
      if (!copy || !existsSync(copy.mirror.folder) || (await saveIdle(services, folder, copy, signal)))
        discardFolder(env, folder);
      else markUsed(folder);
    } catch (error) {
      if (!signal.aborted) logError(`could not put ${folder} away`)(error);
    } finally {
      release();
    }
  }
}

/** Empties the trash, then periodically saves and removes idle workspaces. Returns a function that stops this. */
export function startHousekeeping(services: Services): () => Promise<void> {
  for (const folder of listDataFolders(services.env, "trash"))
    removeFolder(folder).catch(logError("could not empty the trash"));
  const stopping = new AbortController();
  let timer: NodeJS.Timeout;
  let sweeping: Promise<void>;
  function round(): void {
    sweeping = sweep(services, stopping.signal)
      .catch(logError("could not put idle workspaces away"))
      // A node can die between deleting a thread and telling the others.
      .then(() => removeDeletedWorkspaces(services))
      .catch(logError("could not remove the workspaces of deleted threads"))
      .then(() => saveBases(services))
      .catch(logError("could not store the bases of checkpoints"))
      .then(() => {
        const hours = Math.min(1, services.config.current.sandbox.idleHours);
        timer = setTimeout(round, Math.max(1000, hours * HOUR_MS)).unref();
      });
  }
  round();
  return async () => {
    stopping.abort();
    await sweeping;
    clearTimeout(timer);
  };
}
