// A backup is written under another name until it is whole. The data folder lists those files, so that none outlives a killed process.
import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { logged } from "#core/log.ts";
import type { Services } from "#core/services.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export const partialNameFor = (file: string): string => `${file}.${randomUUID().slice(0, 8)}.partial`;

/** Holds a link to each partial file. */
function linksFolder({ env }: Services): string {
  const folder = join(env.home, "partial-backups");
  mkdirSync(folder, { recursive: true });
  return folder;
}

/** Only one process uses a data folder, so whatever is listed when it starts was left by a dead one. */
export function removePartialFiles(services: Services): void {
  const folder = linksFolder(services);
  for (const link of readdirSync(folder).map((name) => join(folder, name))) {
    try {
      rmSync(readlinkSync(link), { force: true });
      rmSync(link);
    } catch (error) {
      logged("could not remove an unfinished backup")(error);
    }
  }
}

/** Gives `write` the name of a partial file, which is removed if this process is interrupted or, at the next start, if it is killed. */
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
