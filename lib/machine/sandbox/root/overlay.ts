import { chownSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { shellQuote } from "#core/shell-quote.ts";
import { isRoot, NOBODY } from "../ids.ts";
import { systemProgram } from "../programs.ts";

export interface Overlay {
  /** One or two read-only folders, the topmost first. */
  lowers: string[];
  upper: string;
  work: string;
  /** The empty folder on which the overlay is mounted. Only the sandbox's own processes see the mount. */
  merged: string;
}

/** Creates a folder that belongs to the sandbox's user, unless it exists. */
export function makeOwnedFolder(path: string): string {
  if (existsSync(path)) return path;
  mkdirSync(path, { recursive: true });
  if (isRoot) chownSync(path, NOBODY, NOBODY);
  return path;
}

/** Returns an overlay whose working folders are inside `folder`, which must be on the same disk as `upper`. */
export function makeOverlay(folder: string, upper: string, lowers: string[]): Overlay {
  const [work = "", merged = ""] = ["work", "merged"].map((name) => makeOwnedFolder(join(folder, name)));
  return { lowers, upper: makeOwnedFolder(upper), work, merged };
}

/**
 * The folders are named by descriptor, because a comma or a colon in a path would break the options. `volatile` skips
 * syncing the whole disk when a sandbox stops. It leaves a mark in the work folder, which the next mount must remove.
 * Some kernels turn `index` on by default, and then refuse a folder whose last mount is still being taken down.
 */
function mountScript({ lowers, upper, work, merged }: Overlay, reach: (path: string) => string): string {
  const folders = [upper, work, ...lowers];
  const [upperPath, workPath, ...lowerPaths] = folders.map((_folder, index) => `/proc/self/fd/${index + 6}`);
  const options = `userxattr,volatile,index=off,upperdir=${upperPath},workdir=${workPath},lowerdir=${lowerPaths.join(":")}`;
  const descriptors = folders.map((folder, index) => `${index + 6}<${shellQuote(reach(folder))}`).join(" ");
  const mark = shellQuote(join(reach(work), "work"));
  return `[ ! -e ${mark} ] || ${systemProgram("rm")} -rf ${mark}
${systemProgram("mount")} -n --no-canonicalize -t overlay -o ${options} overlay ${shellQuote(reach(merged))} ${descriptors}`;
}

/**
 * Returns the command, changed to run in a mount namespace that has these overlays. bubblewrap could mount them itself,
 * but only from version 0.11, and without `volatile`.
 */
export function withOverlays(overlays: Overlay[], reach: (path: string) => string, command: string[]): string[] {
  if (overlays.length === 0) return command;
  const script = [...overlays.map((overlay) => mountScript(overlay, reach)), 'exec "$@"'].join("\n");
  return [systemProgram("unshare"), "--mount", systemProgram("sh"), "-ec", script, "sandbox", ...command];
}
