import { posix } from "node:path";
import { z } from "zod";
import { WORKSPACE } from "#core/constants.ts";
import { HOME } from "#machine/sandbox/layout.ts";

export const pathField = z.string().min(1).max(4096);

/** Resolves a path from the model to the path that a tool opens. The gate checks this same path. */
export function absolutePath(path: string): string {
  return posix.resolve(WORKSPACE, path.replace(/^~(?=\/|$)/, HOME));
}
