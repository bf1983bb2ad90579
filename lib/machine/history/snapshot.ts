// A snapshot is one commit. Its tree is the working files, its parents keep the branches and stashes, and its message
// names them. Its pack holds only what is new since the last one, so storage grows with what changed.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { WORKSPACE } from "#core/constants.ts";
import type { ChangeSummary } from "#core/events.ts";
import { MIB } from "#core/http.ts";
import type { Services } from "#core/services.ts";
import { runSandboxScript } from "#machine/sandbox/script.ts";
import { type CheckoutLocation, MIRROR, mirrorMounts, otherMirrorPath } from "#machine/workspace/checkout.ts";
import type { ServedSubmodule } from "#machine/workspace/folders.ts";
import { savingSubmodules } from "./submodule-work.ts";
import { CLEAN_LFS, SAVED, SCRATCH, WORKING_FILES } from "./working-files.ts";

export const MAX_PACK_BYTES: number = 32 * MIB;
/** A larger diff is not put in the record. The card then links to it. */
export const MAX_CARD_DIFF_BYTES = 12_000;
export const MAX_CARD_PATHS = 10;

export const scratchMount = (folder: string): Record<string, string> => ({ [SCRATCH]: join(folder, "scratch") });

export const CREATE_SAVED: string = `
if [ ! -f ${SAVED}/HEAD ]; then
  mkdir -p ${SAVED}/{objects/info,refs}
  echo ${MIRROR}/objects >${SAVED}/objects/info/alternates
  echo 'ref: refs/heads/none' >${SAVED}/HEAD
fi
[ ! -f .git/shallow ] || cp .git/shallow ${SAVED}`;

/** A checkout's config can make git fetch a missing object, with a program of its choice. */
export const NO_FETCHING = { GIT_ALLOW_PROTOCOL: "none" } as const;

// The checkout is read-only here.
const READ = `
cd ${WORKSPACE}
prefix= git_dir=${WORKSPACE}/.git objects=${WORKSPACE}/.git/objects
export LFS_MIRROR=${MIRROR}
read_refs
${CREATE_SAVED}
# The indexes of a snapshot that did not finish may be half written.
[ ! -d ${SAVED}/work ] || rm -rf ${SAVED}/{work,kept}
mkdir ${SAVED}/work
export GIT_DIR=${SAVED} GIT_ALTERNATE_OBJECT_DIRECTORIES=$objects
last_state=$(git log -1 --format='%T%n%B' "$LAST" -- 2>/dev/null) || LAST=
tip=$(git --git-dir=${MIRROR} rev-parse -q --verify "refs/heads/$BASE" || echo "$DEFAULT")
if [ "$head" = "$tip" ]; then merge_base=$head; else merge_base=$(git merge-base "$head" "$tip" || true); fi
write_tree "\${merge_base:-$tip}"
commit_submodule_work
mv -T ${SAVED}/{work,kept} 2>/dev/null || { rm -rf ${SAVED}/kept; mv -T ${SAVED}/{work,kept}; }`;

const PACK = `
first() { head -c "$1" | base64 -w0; echo; }
if [ -s /tmp/left-out ]; then head -z -n 100 /tmp/left-out | first 500000; else echo; fi
if [ -n "$LAST" ] && [ "$last_state" = "$tree"$'\\n'"$refs" ]; then echo "$LAST $head $merge_base"; exit; fi

commit=$(commit_state)
echo "$commit $head $merge_base"
[ "$BEFORE" = "$LAST" ] || git cat-file -e "$BEFORE" 2>/dev/null || BEFORE=
last_work=
[[ $last_state != *$'\\n'submodules* ]] || last_work=\${last_state##* }
# git leaves out the files of excluded parents, and makes deltas against them. This commit is only there to have those.
set_parents "$commit" $LAST $BEFORE $merge_base $last_work
link=$(git commit-tree $parents -m link "$tree")
range="$link ^$DEFAULT ^$tip \${LAST:+^$LAST}"
for edge in $(git rev-list --boundary $range); do
  [[ $edge = -* ]] || continue
  edge=\${edge#-}
  [ "$edge" != "$LAST" ] || continue
  [[ $edge != "$tip" && -n $(git rev-list -1 "$edge" "^$DEFAULT" "^$tip") ]] || printf '%s ' "$edge"
done
echo
# With bitmaps, git would also leave out files that only the bases' history has.
printf '%s\\n' $range | git -c pack.useBitmaps=false pack-objects --quiet --revs --thin --delta-base-offset --threads=1 --stdout |
  head -c ${MAX_PACK_BYTES + 1} >/tmp/pack
packed=\${PIPESTATUS[1]}
[ "$(stat -c %s /tmp/pack)" -le ${MAX_PACK_BYTES} ] || { echo too-large; exit; }

# From here on nothing of the checkout is read. Unpacking hashes each object again, so a forged one shows as missing.
unset GIT_WORK_TREE GIT_INDEX_FILE GIT_ALTERNATE_OBJECT_DIRECTORIES
cd /tmp
give_up() { rm -rf ${SAVED}; exit 1; }
[ "$packed" = 0 ] && git unpack-objects -q </tmp/pack || give_up
git rev-list --objects --quiet $range &
checking=$!
base64 -w0 /tmp/pack
echo
compare() { git -c core.bigFileThreshold=2m diff-tree -r --find-renames "$@" "$BEFORE" "$commit"; }
if [ -z "$BEFORE" ]; then :
elif [ "$submodule_work" != "$last_work" ]; then echo in-submodules
else
  compare --numstat | awk -F'\\t' '{ added += $1; removed += $2 } NR <= ${MAX_CARD_PATHS} { paths = paths "\\t" $3 } END { print NR "\\t" added + 0 "\\t" removed + 0 paths }'
  compare --patch | first ${MAX_CARD_DIFF_BYTES + 1}
fi
wait $checking || give_up`;

export interface TakenSnapshot {
  commit: string;
  head: string;
  mergeBase: string | null;
  leftOut: string[];
  bases: string[];
  /** Undefined if nothing has changed since the last snapshot. */
  pack?: Uint8Array<ArrayBuffer>;
  /** It is `in-submodules` if files inside a submodule may have changed, which the script does not compare. */
  summary?: ChangeSummary | "in-submodules";
}

export class TooLargeError extends Error {
  constructor() {
    super(`It is larger than a checkpoint's ${MAX_PACK_BYTES / MIB} MiB.`);
  }
}

interface Previous {
  /** The thread's base branch. */
  base: string;
  /** The newest snapshot that the database has. */
  last?: string;
  /** The commit to compare with. */
  before?: string;
}

function toSummary(counts: string, patch: Buffer): TakenSnapshot["summary"] {
  if (counts === "in-submodules") return counts;
  const [files, added, removed, ...paths] = counts.split("\t");
  const diff = patch.length > MAX_CARD_DIFF_BYTES ? undefined : String(patch);
  return { files: Number(files), added: Number(added), removed: Number(removed), paths, diff };
}

const isObjectId = (text: string): boolean => /^[0-9a-f]{40}([0-9a-f]{24})?$/.test(text);

/** Parses the script's output. The ids later become arguments of git, where any other text could be taken for an option. */
export function parseSnapshot(output: string): TakenSnapshot {
  const [leftOut = "", ids = "", edges = "", pack, counts, patch = ""] = output.split("\n");
  if (pack === "too-large") throw new TooLargeError();
  const [commit = "", head = "", mergeBase] = ids.split(" ");
  const bases = edges.split(" ").filter(Boolean);
  if (![commit, head, mergeBase || head, ...bases].every(isObjectId)) throw new Error("Its output could not be read.");
  return {
    commit,
    head,
    mergeBase: mergeBase || null,
    leftOut: [...new Set(Buffer.from(leftOut, "base64").toString().split("\0").slice(0, -1))],
    bases,
    pack: pack ? Buffer.from(pack, "base64") : undefined,
    summary: counts ? toSummary(counts, Buffer.from(patch, "base64")) : undefined,
  };
}

export async function takeSnapshot(
  services: Services,
  { folder, mirror, submodules = [], ...options }: CheckoutLocation & { submodules?: ServedSubmodule[] },
  { base, last = "", before = "" }: Previous,
): Promise<TakenSnapshot> {
  const served = submodules.filter((submodule) => existsSync(submodule.folder));
  const mirrors = Object.fromEntries(served.map((submodule) => [otherMirrorPath(submodule), submodule.folder]));
  const output = await runSandboxScript(services, {
    name: "The checkpoint",
    script: WORKING_FILES + savingSubmodules(served) + READ + PACK,
    readOnly: { ...mirrors, ...mirrorMounts(mirror), [WORKSPACE]: join(folder, "tree") },
    writable: scratchMount(folder),
    env: { DEFAULT: mirror.head, BASE: base, LAST: last, BEFORE: before, CLEAN_LFS, ...NO_FETCHING },
    maxBytes: 2 * MAX_PACK_BYTES,
    ...options,
  });
  return parseSnapshot(output);
}
