// A backup has a temporary name until it is complete. The data folder keeps a symlink to each such file, so that it can
// be removed after the process is killed.
import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export const partialNameFor = (file: string): string => `${file}.${randomUUID().slice(0, 8)}.partial`;

/** Returns the folder that has a symlink to each partial file, creating it if needed. */
function linksFolder({ env }: Services): string {
  const folder = join(env.home, "partial-backups");
  mkdirSync(folder, { recursive: true });
  return folder;
}

/** Removes all partial files. This is safe at startup, because only one process uses a data folder at a time. */
export function removePartialFiles(services: Services): void {
  const folder = linksFolder(services);
  for (const link of readdirSync(folder).map((name) => join(folder, name))) {
    try {
      rmSync(readlinkSync(link), { force: true });
      rmSync(link);
    } catch (error) {
      logError("could not remove an unfinished backup")(error);
    }
  }
}

/**
 * Calls `write` with the path of a partial file. The file is removed if this process is interrupted, or at the next
 * start if it is killed.
 */
export async function withPartialFile<Result>(
  services: Services,
  file: string,
  write: (partial: string) => Promise<Result>,
): Promise<Result> {
  const partial = partialNameFor(file);
  const link = join(linksFolder(services), randomUUID());
  symlinkSync(partial, link);
  function onSignal(signal: NodeJS.Signals): void {
    removePartialFiles(services);
    process.kill(process.pid, signal);
  }
  // A server handles these signals itself.
  if (services.alone) for (const signal of SIGNALS) process.once(signal, onSignal);
  try {
    return await write(partial);
  } finally {
    for (const signal of SIGNALS) process.off(signal, onSignal);
    rmSync(link, { force: true });
  }
}
