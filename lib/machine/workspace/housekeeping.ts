import { statSync } from "node:fs";
import { freeMibIn, LOW_DISK_MIB } from "#core/disk.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { freeBases, saveBases } from "#machine/history/bases.ts";
import { saveIdleCopy } from "#machine/history/idle.ts";
import { removeFolder } from "#machine/sandbox/ids.ts";
import { readLayers } from "#machine/sandbox/root/layers.ts";
import { removeDeletedWorkspaces } from "./deleted.ts";
import {
  acquireFolder,
  discardFolder,
  isFolderInUse,
  listDataFolders,
  markerPath,
  markUsed,
  readCopy,
} from "./folders.ts";

const HOUR_MS = 3_600_000;
/** Room is made well before sandboxes are stopped for the lack of it, because a sweep happens only once an hour. */
const SHORT_OF_ROOM_MIB = 4 * LOW_DISK_MIB;

/** Returns how long an unused folder stays on a disk that has this much room. */
export function hoursToKeep(idleHours: number, freeMib: number, isLayer: boolean): number {
  const hours = freeMib < SHORT_OF_ROOM_MIB ? Math.min(idleHours, 1) : idleHours;
  // Runs take up a layer without locking it, so it is kept for at least an hour whatever the setting.
  return isLayer ? Math.max(hours, 1) : hours;
}

/** Whether a workspace or a setup's result on this node has the folder as one of its layers. */
function isLayerInUse({ env }: Services, layer: string): boolean {
  const users = [...listDataFolders(env, "workspaces"), ...listDataFolders(env, "setups")];
  return users.some((folder) => Object.values(readLayers(folder)).includes(layer));
}

async function sweep(services: Services, signal: AbortSignal): Promise<void> {
  const { env, config } = services;
  const setups = listDataFolders(env, "setups");
  for (const folder of [...listDataFolders(env, "workspaces"), ...setups]) {
    const usedAt = statSync(markerPath(folder), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    const idleHours = hoursToKeep(config.current.sandbox.idleHours, freeMibIn(env.home), setups.includes(folder));
    if (signal.aborted || isFolderInUse(folder) || Date.now() - usedAt < idleHours * HOUR_MS) continue;
    if (setups.includes(folder) && isLayerInUse(services, folder)) continue;
    await putAway(services, folder, signal, !setups.includes(folder));
  }
}

/** Removes a folder that is not in use. A workspace is saved first, and stays if some of it cannot be. */
async function putAway(services: Services, folder: string, signal: AbortSignal, isWorkspace = true): Promise<void> {
  const release = await acquireFolder(folder);
  try {
    const copy = isWorkspace ? readCopy(folder) : undefined;
    if (!copy || (await saveIdleCopy(services, folder, copy, signal))) discardFolder(services.env, folder);
    else markUsed(folder);
  } catch (error) {
    if (!signal.aborted) logError(`could not put ${folder} away`)(error);
  } finally {
    release();
  }
}

const FREE_WORKSPACES = "workspaces:free";

/** Asks every node to save and remove those of a thread's workspaces that no run is using. A follow-up restores them. */
export function freeWorkspaces({ bus }: Pick<Services, "bus">, threadId: string): void {
  bus.publish(FREE_WORKSPACES, threadId);
}

async function freeOnThisNode(services: Services, threadId: unknown, signal: AbortSignal): Promise<void> {
  for (const folder of listDataFolders(services.env, "workspaces"))
    if (!isFolderInUse(folder) && readCopy(folder)?.threadId === threadId) await putAway(services, folder, signal);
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
      .then(() => freeBases(services))
      .catch(logError("could not free the unused bases of checkpoints"))
      .then(() => saveBases(services))
      .catch(logError("could not store the bases of checkpoints"))
      .then(() => {
        const hours = Math.min(1, services.config.current.sandbox.idleHours);
        timer = setTimeout(round, Math.max(1000, hours * HOUR_MS)).unref();
      });
  }
  round();
  let freeing = Promise.resolve();
  const unsubscribe = services.bus.subscribe(FREE_WORKSPACES, (threadId) => {
    freeing = freeing
      .then(() => freeOnThisNode(services, threadId, stopping.signal))
      .catch(logError("could not free a thread's workspaces"));
  });
  return async () => {
    unsubscribe();
    stopping.abort();
    await Promise.all([sweeping, freeing]);
    clearTimeout(timer);
  };
}
