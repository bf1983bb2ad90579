import { existsSync } from "node:fs";
import { join } from "node:path";
import { bundled, isCheckout, startProgram, toolsFolder } from "./shell.js";

/** Raise this when the base's packages or added files change, so that set-up builds a new one. */
const BASE_VERSION = 1;

/**
 * Builds the sandboxes' default base if it is missing, and tells the server where it is. A build that failed is tried
 * again only with `retry`, so that it does not delay every start.
 * @type {(node: string, retry: boolean) => Promise<void>}
 */
export async function provideBase(node, retry) {
  // The base's files belong to one user's range of ids, so each user has their own.
  process.env.SWITCHBOARD_BASES ||= join(toolsFolder, `base-${process.getuid?.()}`);
  const folder = join(process.env.SWITCHBOARD_BASES, `v${BASE_VERSION}`);
  process.env.SWITCHBOARD_BASE = folder;
  if (existsSync(join(folder, "ready")) || (!retry && existsSync(`${folder}.failed`))) return;
  const script = isCheckout ? "lib/machine/sandbox/base/main.ts" : bundled("base.js");
  await startProgram(node, [script, ...(retry ? ["--explain"] : [])], { stdio: ["ignore", 2, 2] });
}
