// Checking out a large repo takes seconds, so each one in use has a spare checkout ready, which no model has touched.
import { existsSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { newId } from "#core/ids.ts";
import { log } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import type { Mirror } from "#machine/git/mirror.ts";
import { makeFolders } from "#machine/sandbox/layout.ts";
import { cloneCheckout } from "./checkout.ts";
import { acquireFolder, discardFolder, workspaceFolder } from "./folders.ts";

/** The index size for about 1,000 files. A smaller checkout finishes before the model's first response. */
const LARGE_INDEX_BYTES = 90_000;
const KEEP_MS = 3 * 3_600_000;

/**
 * The function that hands over each spare, keyed by mirror folder. It is undefined while the spare is being created.
 */
const spares = new Map<string, ((into?: string) => void) | undefined>();

/** Moves the spare, if there is one, into a workspace's empty folder. */
export function takeSpare(mirror: Mirror, into: string): void {
  spares.get(mirror.folder)?.(into);
}

/** Creates a spare in the background if the checkout in `sample` shows that the repo is large. Never rejects. */
export async function keepSpare(services: Services, mirror: Mirror, sample: string): Promise<void> {
  const size = statSync(join(sample, "tree/.git/index"), { throwIfNoEntry: false })?.size ?? 0;
  if (services.alone || size < LARGE_INDEX_BYTES || spares.has(mirror.folder)) return;
  spares.set(mirror.folder, undefined);
  // The spare is stored among the workspaces with no marker, so that housekeeping removes it if the server is killed.
  const folder = workspaceFolder(services.env, newId("spare"));
  const release = await acquireFolder(folder);
  let expiry: NodeJS.Timeout | undefined;
  function handOver(into?: string): void {
    clearTimeout(expiry);
    spares.delete(mirror.folder);
    // Someone may have emptied the data folder's workspaces. The run then makes its own checkout.
    if (into && existsSync(join(folder, "tree"))) renameSync(join(folder, "tree"), join(into, "tree"));
    discardFolder(services.env, folder);
    release();
  }

  try {
    makeFolders(folder);
    await cloneCheckout(services, { folder, mirror, background: true }, null, mirror.head);
    spares.set(mirror.folder, handOver);
    expiry = setTimeout(handOver, KEEP_MS).unref();
  } catch (error) {
    log.warn({ err: error }, "could not keep a checkout ready");
    handOver();
  }
}
