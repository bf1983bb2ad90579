import { createRequire } from "node:module";
import { join } from "node:path";
import type { Env } from "#core/env.ts";

export function packageVersion({ root }: Env): string {
  return createRequire(import.meta.url)(join(root, "package.json")).version;
}
