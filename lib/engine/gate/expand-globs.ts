import { MIB } from "#core/http.ts";
import type { RunContext } from "#engine/runs/hooks.ts";
import { sandboxOf } from "#machine/workspace/workspace.ts";

const TIMEOUT_MS = 5000;

/** A script that prints each glob's matches, followed by an empty name. IFS is empty so that `$glob` is not split. */
const EXPAND = `shopt -s nullglob; IFS=; while read -r -d '' glob; do for path in $glob; do printf '%s\\0' "$path"; done; printf '\\0'; done`;

/** Returns the files in the sandbox that each glob currently matches. */
export async function expandGlobs(context: RunContext, globs: readonly string[]): Promise<Map<string, string[]>> {
  const stdin = globs.map((glob) => `${glob}\0`).join("");
  const request = { argv: ["bash", "-c", EXPAND], stdin, timeoutMs: TIMEOUT_MS, maxBytes: MIB };
  const { output } = await (await sandboxOf(context)).call("exec", request, context.attempt.signal);
  const lists: string[][] = [[]];
  for (const path of output.split("\0")) {
    if (path) lists.at(-1)?.push(path);
    else lists.push([]);
  }
  return new Map(globs.map((glob, index) => [glob, lists[index] ?? []]));
}
