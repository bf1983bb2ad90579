// A system is the bottom layer of a sandbox's root: the default base, or an unpacked OCI image.
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export interface SystemDescription {
  /** Differs for each build, because a layer fits only the system that it was made on. */
  id: string;
  /** The name of the image, unless this is the default base. */
  image?: string;
  /** The variables that the image sets. */
  variables: Record<string, string>;
}

export interface System extends SystemDescription {
  /** The host folder with the system's files. */
  root: string;
}

/** Set-up chooses this folder before the server starts. It lies outside the data folder, so a new one needs no download. */
export const BASE_FOLDER: string | undefined = process.env.SWITCHBOARD_BASE;

/** Holds the reason that the last attempt to build the base failed. */
export const baseFailureFile = (folder: string): string => `${folder}.failed`;

export const systemRoot = (folder: string): string => join(folder, "root");

/** Returns the system in the folder, or undefined if it is missing or incomplete. */
export function readSystem(folder: string): System | undefined {
  const marker = join(folder, "ready");
  return existsSync(marker) ? { ...JSON.parse(readFileSync(marker, "utf8")), root: systemRoot(folder) } : undefined;
}

export function finishSystem(folder: string, description: SystemDescription): void {
  writeFileSync(join(folder, "ready.new"), JSON.stringify(description), { flush: true });
  renameSync(join(folder, "ready.new"), join(folder, "ready"));
}
