import { WORKSPACE } from "#core/constants.ts";
import { sliceText } from "#core/cut.ts";
import { AppError } from "#core/errors.ts";
import { MIB } from "#core/http.ts";
import { sandboxOf } from "#machine/workspace/workspace.ts";
import type { ToolContext } from "./tool.ts";

export const MAX_FILES = 2000;
export const SEARCH_TIMEOUT_MS = 60_000;

/**
 * Git lists tracked files even if they are ignored, and ripgrep lists those in nested repos and outside any repo. In a
 * folder whose files are all ignored, the folder was asked for by name, so nothing is skipped.
 */
const SCRIPT = String.raw`
export LC_ALL=C
git() { command git -c core.fsmonitor=false "$@"; }
swap() { tr '\0\n' '\n\0'; }
list() {
  cd "$TARGET" || { [ ! -f "$TARGET" ] || printf '%s\0' "$TARGET"; return; }
  ignore=--no-ignore-dot
  [ "$TARGET" != ${WORKSPACE} ] && git check-ignore -q any && ignore=--no-ignore
  { rg --no-config --files --null --hidden --glob='!.git' $ignore; git ls-files -z -co --exclude-standard; } |
    sort -zu | sed -z "s|^|$PREFIX|" | swap | rg --no-config --text $INVERT --regexp="$PATHS" | swap |
    xargs -0r sh -c 'find "$@" -maxdepth 0 \( -type f -o -type "$0" \) -print0' "$ALSO_TYPE"
}
[ -e "$TARGET" ] || exit 44
list 2>/dev/null |
  if [ $# = 0 ]; then cat; else xargs -0r rg --no-config --files-with-matches --null --no-messages "$@" --; fi |
  sort -z | head -z -n ${MAX_FILES}`;

export interface Listing {
  /** The absolute path of a folder or a file. */
  target: string;
  /** A regular expression for the absolute paths to keep, or with `invert`, to leave out. */
  paths?: string;
  invert?: boolean;
  /** Options for ripgrep. Only files with a match are kept, and links are left out, as in `git grep`. */
  containing?: string[];
}

/** Returns the absolute paths of the first files that git does not ignore, or undefined if there is no such target. */
export async function listFiles(
  context: ToolContext,
  { target, paths = "", invert, containing }: Listing,
): Promise<string[] | undefined> {
  const env = {
    TARGET: target,
    PREFIX: target.replace(/\/?$/, "/").replace(/[\\|&\n]/g, "\\$&"),
    PATHS: paths,
    INVERT: invert ? "--invert-match" : "",
    ALSO_TYPE: containing ? "f" : "l",
  };
  const argv = ["bash", "-c", SCRIPT, "search", ...(containing ?? [])];
  const request = { argv, env, timeoutMs: SEARCH_TIMEOUT_MS, maxBytes: 4 * MIB };
  const { output, exitCode, timedOut } = await (await sandboxOf(context)).call("exec", request, context.signal);
  if (timedOut) throw new AppError("too_large", "The search ran out of time. Narrow it with a path or a glob.");
  if (exitCode === 44) return undefined;
  const files = output.split("\0").slice(0, -1);
  if (files.length === 0 && output) throw new AppError("invalid", sliceText(output.trim(), 0, 2000));
  return files;
}
