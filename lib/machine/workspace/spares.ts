// Checking out a large repo takes seconds, so each one in use has a few spare checkouts, which no model has touched.
import { existsSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freeMibIn, LOW_DISK_MIB } from "#core/disk.ts";
import { newId } from "#core/ids.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import type { Mirror } from "#machine/git/mirror.ts";
import { makeFolders } from "#machine/sandbox/layout.ts";
import { cloneCheckout } from "./checkout.ts";
import { acquireFolder, discardFolder, workspaceFolder } from "./folders.ts";

/** The index size for about 1,000 files. A smaller checkout finishes before the model's first response. */
const LARGE_INDEX_BYTES = 90_000;
/** Enough for a few requests at once, or for one thread's checks and the same checks on its base. */
const SPARES = 3;
const KEEP_MS = 3 * 3_600_000;
/** Spares only save time, so they leave the last of a disk to the runs. */
const MIN_FREE_MIB = 8 * LOW_DISK_MIB;
/** Making a spare keeps the disk busy, so the runs that have just asked for a checkout get their start first. */
const REFILL_DELAY_MS = 2000;

/** Moves a spare's files into a workspace's empty folder, or without one discards them. */
type HandOver = (into?: string) => void;

/** Each mirror's spares, oldest first, keyed by its folder. */
const poolOf = new Map<string, Set<HandOver>>();
const refilling = new Set<string>();

/** Moves a spare, if there is one, into a workspace's empty folder. */
export function takeSpare(mirror: Mirror, into: string): void {
  const [handOver] = poolOf.get(mirror.folder) ?? [];
  handOver?.(into);
}

async function addSpare(services: Services, mirror: Mirror, pool: Set<HandOver>): Promise<void> {
  // The spare is stored among the workspaces with no marker, so that housekeeping removes it if the server is killed.
  const folder = workspaceFolder(services.env, newId("spare"));
  const release = await acquireFolder(folder);
  let expiry: NodeJS.Timeout | undefined;
  function handOver(into?: string): void {
    clearTimeout(expiry);
    pool.delete(handOver);
    // Someone may have emptied the data folder's workspaces. The run then makes its own checkout.
    if (into && existsSync(join(folder, "tree"))) {
      renameSync(join(folder, "tree"), join(into, "tree"));
      // Only empty folders are left, which are not worth starting a process for.
      rmSync(folder, { recursive: true });
    } else discardFolder(services.env, folder);
    release();
  }

  try {
    makeFolders(folder);
    await cloneCheckout(services, { folder, mirror, background: true }, null, mirror.head);
  } catch (error) {
    handOver();
    throw error;
  }
  pool.add(handOver);
  expiry = setTimeout(handOver, KEEP_MS).unref();
}

/** Makes spares in the background if the checkout in `sample` shows that the repo is large. Never rejects. */
export async function keepSpares(services: Services, mirror: Mirror, sample: string): Promise<void> {
  const size = statSync(join(sample, "tree/.git/index"), { throwIfNoEntry: false })?.size ?? 0;
  if (services.alone || size < LARGE_INDEX_BYTES || refilling.has(mirror.folder)) return;
  const pool = poolOf.get(mirror.folder) ?? new Set();
  poolOf.set(mirror.folder, pool);
  refilling.add(mirror.folder);
  try {
    await sleep(REFILL_DELAY_MS, undefined, { ref: false });
    while (pool.size < SPARES && freeMibIn(services.env.home) > MIN_FREE_MIB) await addSpare(services, mirror, pool);
  } catch (error) {
    logError("could not keep a checkout ready")(error);
  } finally {
    refilling.delete(mirror.folder);
  }
}
