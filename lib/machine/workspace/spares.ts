// A checkout of a large repo takes seconds, so one is kept ready for each that is in use. No model has touched it.
import { existsSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { newId } from "#core/ids.ts";
import { log } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import type { Mirror } from "#machine/git/mirror.ts";
import { makeFolders } from "#machine/sandbox/layout.ts";
import { clone } from "./checkout.ts";
import { discardFolder, hold, workspaceFolder } from "./folders.ts";

/** The index of about 1,000 files. A smaller checkout is done before a model has answered. */
const LARGE_INDEX_BYTES = 90_000;
const KEEP_MS = 3 * 3_600_000;

/** By mirror. Undefined while it is being made. */
const spares = new Map<string, ((into?: string) => void) | undefined>();

/** Moves the spare, if there is one, into a workspace's empty folder. */
export function takeSpare(mirror: Mirror, into: string): void {
  spares.get(mirror.folder)?.(into);
}

/** Makes a spare in the background, if the new checkout in `like` shows that the repo is large. Never rejects. */
export async function keepSpare(services: Services, mirror: Mirror, like: string): Promise<void> {
  const size = statSync(join(like, "tree/.git/index"), { throwIfNoEntry: false })?.size ?? 0;
  if (services.alone || size < LARGE_INDEX_BYTES || spares.has(mirror.folder)) return;
  spares.set(mirror.folder, undefined);
  // Among the workspaces and with no marker, so that housekeeping clears one that a killed server left.
  const folder = workspaceFolder(services.env, newId("spare"));
  const release = await hold(folder);
  let expiry: NodeJS.Timeout | undefined;
  function giveUp(into?: string): void {
    clearTimeout(expiry);
    spares.delete(mirror.folder);
    // Someone may have emptied the data folder's workspaces. The run then makes its own checkout.
    if (into && existsSync(join(folder, "tree"))) renameSync(join(folder, "tree"), join(into, "tree"));
    discardFolder(services.env, folder);
    release();
  }

  try {
    makeFolders(folder);
    await clone(services, { folder, mirror, background: true }, null, mirror.head);
    spares.set(mirror.folder, giveUp);
    expiry = setTimeout(giveUp, KEEP_MS).unref();
  } catch (error) {
    log.warn({ err: error }, "could not keep a checkout ready");
    giveUp();
  }
}
