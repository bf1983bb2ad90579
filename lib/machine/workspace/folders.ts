import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, utimesSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Env } from "#core/env.ts";
import { newId } from "#core/ids.ts";
import { logError } from "#core/log.ts";
import { serialByKey } from "#core/serial.ts";
import { removeFolder } from "#machine/sandbox/ids.ts";

/**
 * Metadata about a workspace's copy on this node. It is written last, so a folder without it is incomplete or
 * disposable.
 */
export interface WorkspaceCopy {
  id: string;
  threadId: string;
  /** The newest run that used the copy. */
  runId: string;
  /** The mirror whose objects the copy borrows. */
  mirror: { folder: string; head: string };
  submodules?: ServedSubmodule[];
}

/** A submodule that the server can check out again. */
export interface ServedSubmodule {
  path: string;
  /** The commit that the default branch or the base records for it. */
  commit: string;
  /** The folder of its mirror. */
  folder: string;
}

/** `owner` is a run's history, or its id for a disposable copy. */
export function workspaceFolder(env: Env, owner: string): string {
  return join(env.home, "workspaces", encodeURIComponent(owner).replaceAll(".", "%2E"));
}

export function listDataFolders(env: Env, name: "workspaces" | "setups" | "trash"): string[] {
  const parent = join(env.home, name);
  return existsSync(parent) ? readdirSync(parent).map((child) => join(parent, child)) : [];
}

export const markerPath = (folder: string): string => join(folder, "ready");

/** Marks the folder as used now. The marker's modification time records the last use. */
export function markUsed(folder: string): void {
  if (existsSync(markerPath(folder))) utimesSync(markerPath(folder), new Date(), new Date());
}

export function readCopy(folder: string): WorkspaceCopy | undefined {
  return existsSync(markerPath(folder)) ? JSON.parse(readFileSync(markerPath(folder), "utf8")) : undefined;
}

export async function writeCopy(folder: string, copy: WorkspaceCopy): Promise<void> {
  await writeFile(join(folder, "ready.new"), JSON.stringify(copy), { flush: true });
  renameSync(join(folder, "ready.new"), markerPath(folder));
}

/** Moves a folder to the trash and deletes it in the background, because a large checkout takes seconds to delete. */
export function discardFolder(env: Env, folder: string): void {
  if (!existsSync(folder)) return;
  const aside = join(env.home, "trash", newId("old"));
  mkdirSync(join(env.home, "trash"), { recursive: true });
  renameSync(folder, aside);
  removeFolder(aside).catch(logError("could not remove a workspace"));
}

const inTurn = serialByKey();
const claims = new Map<string, number>();

const yielding = new Map<string, () => void>();

/** Tells the holder of a folder as soon as something else waits for it. Returns a function that stops this. */
export function whenWanted(folder: string, giveWay: () => void): () => void {
  if ((claims.get(folder) ?? 0) > 1) giveWay();
  yielding.set(folder, giveWay);
  return () => yielding.delete(folder);
}

export const isFolderInUse = (folder: string): boolean => claims.has(folder);

/** Waits until nothing else on this node uses the folder, then locks it. Returns a function that releases the lock. */
export function acquireFolder(folder: string, signal?: AbortSignal): Promise<() => void> {
  claims.set(folder, (claims.get(folder) ?? 0) + 1);
  yielding.get(folder)?.();
  const { promise, resolve, reject } = Promise.withResolvers<() => void>();
  const giveUp = (): void => reject(signal?.reason);
  signal?.addEventListener("abort", giveUp);
  inTurn(folder, async () => {
    signal?.removeEventListener("abort", giveUp);
    await (signal?.aborted ? giveUp() : new Promise<void>(resolve));
    const left = (claims.get(folder) ?? 1) - 1;
    if (left === 0) claims.delete(folder);
    else claims.set(folder, left);
  });
  return promise;
}
