// A snapshot is one commit. Its tree is the working files, its parents keep the branches and stashes, and its message
// names them. Its pack holds only what is new since the last one, so storage grows with what changed.
import { join } from "node:path";
import { WORKSPACE } from "#core/constants.ts";
import type { ChangeSummary } from "#core/events.ts";
import { MIB } from "#core/http.ts";
import type { Services } from "#core/services.ts";
import { BOT_EMAIL } from "#machine/git/constants.ts";
import { runSandboxScript } from "#machine/sandbox/script.ts";
import { type CheckoutLocation, MIRROR, mirrorMounts } from "#machine/workspace/checkout.ts";

export const MAX_PACK_BYTES: number = 32 * MIB;
export const MAX_UNTRACKED_BYTES: number = 24 * MIB;
/** A larger diff is not put in the record. The card then links to it. */
const MAX_CARD_DIFF_BYTES = 12_000;

const SCRATCH = "/opt/scratch";
/** The repo that keeps the last snapshot's objects beside the checkout. The run's own sandbox never sees it. */
export const SAVED: string = `${SCRATCH}/history`;

export const scratchMount = (folder: string): Record<string, string> => ({ [SCRATCH]: join(folder, "scratch") });

export const CREATE_SAVED: string = `
if [ ! -f ${SAVED}/HEAD ]; then
  mkdir -p ${SAVED}/{objects/info,refs,info}
  echo ${MIRROR}/objects >${SAVED}/objects/info/alternates
  echo 'ref: refs/heads/none' >${SAVED}/HEAD
fi
[ ! -f .git/shallow ] || cp .git/shallow ${SAVED}`;

// An LFS file is saved as a pointer only if the repo has its content. Otherwise the snapshot must hold the content.
const CLEAN_LFS = `
cat >/tmp/content
id=$(sha256sum </tmp/content | cut -c1-64)
[ -f "${MIRROR}/lfs/objects/\${id:0:2}/\${id:2:2}/$id" ] || exec cat /tmp/content
printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:%s\\nsize %s\\n' "$id" "$(stat -c %s /tmp/content)"`;

// A checkout's config can make git fetch a missing object, with a program of its choice.
const NO_FETCHING = { GIT_ALLOW_PROTOCOL: "none" };

// The checkout is read-only here, and its config is not used once GIT_DIR is set.
const WRITE_TREE = `
cd ${WORKSPACE}
head=$(git rev-parse -q --verify 'HEAD^{commit}' || echo "$DEFAULT")
state=$(
  echo "head $(git symbolic-ref -q HEAD || echo "$head")"
  git for-each-ref --format='branch %(objectname) %(refname)' refs/heads || true
  [ ! -s .git/logs/refs/stash ] || git rev-list --walk-reflogs refs/stash -- | tac | sed 's/^/stash /'
)
${CREATE_SAVED}
export GIT_DIR=${SAVED}
last_state=$(git log -1 --format='%T%n%B' "$LAST" -- 2>/dev/null) || LAST=
tip=$(git --git-dir=${MIRROR} rev-parse -q --verify "refs/heads/$BASE" || echo "$DEFAULT")
export GIT_CONFIG_PARAMETERS="$GIT_CONFIG_PARAMETERS 'filter.lfs.clean=bash -c \\"\\$CLEAN_LFS\\"'"
export GIT_WORK_TREE=${WORKSPACE} GIT_INDEX_FILE=/tmp/index GIT_ALTERNATE_OBJECT_DIRECTORIES=${WORKSPACE}/.git/objects
printf '%s\\n' node_modules/ .venv/ __pycache__/ >${SAVED}/info/exclude
[ ! -f .git/info/exclude ] || cat .git/info/exclude >>${SAVED}/info/exclude || true
cp -p .git/index /tmp/index 2>/dev/null || git read-tree "$head"

has_own_commits() (
  unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_ALTERNATE_OBJECT_DIRECTORIES
  [ -e "$1/.git" ] && [ -n "$(git -C "./$1" rev-list -1 --committer=${BOT_EMAIL} HEAD --branches --not --remotes)" ]
) 2>/dev/null
# The index can tell git not to look at a file. Of a repo inside the checkout, it has only the id of a commit.
git ls-files -vsz | grep -zE '^([a-zS]|. 160000)' | while IFS= read -rd '' line; do
  path=\${line#*$'\\t'}
  if [[ $line = [a-zS]* && -e $path ]]; then
    for flag in assume-unchanged skip-worktree; do git update-index --no-$flag -- "$path"; done
  fi
  [[ $line = ?' 160000'* ]] || continue
  : >/tmp/has-submodules
  ! has_own_commits "$path" || printf '%s\\0' "$path" >>/tmp/left-out
done
git add --update
merge_base=$(git merge-base "$head" "$tip" || true)
# The index has only pointers for the LFS files that were staged or committed here.
[ ! -d .git/lfs ] || git diff-index --cached -z --name-only --diff-filter=AM "\${merge_base:-$tip}" -- ':(attr:filter=lfs)' |
  xargs -0r git --literal-pathspecs add --renormalize --

# New files go in from the smallest up, while there is room. A folder in this list is another repo.
git ls-files -z --others --exclude-standard >/tmp/new
[ ! -s /tmp/new ] || sed -z 's|^|./|' /tmp/new | xargs -0r stat --printf '%s %n\\0' | sort -zn | {
  total=0
  while IFS= read -rd '' line; do
    path=\${line#* ./} total=$((total + \${line%% *}))
    if [[ $path = */ ]] || ((total > ${MAX_UNTRACKED_BYTES})) || [[ ! -L $path && ! -r $path ]]
    then printf '%s\\0' "$path" >&3; else printf '%s\\0' "$path"; fi
  done
} 3>>/tmp/left-out | git update-index --add --replace -z --stdin
# All that can still differ from the index is a submodule with changes of its own.
[ ! -f /tmp/has-submodules ] || git diff-files -z --name-only --ignore-submodules=none >>/tmp/left-out || true
tree=$(git write-tree)`;

const PACK = `
first() { head -c "$1" | base64 -w0; echo; }
if [ -s /tmp/left-out ]; then head -z -n 100 /tmp/left-out | first 500000; else echo; fi
if [ -n "$LAST" ] && [ "$last_state" = "$tree"$'\\n'"$state" ]; then echo "$LAST $head $merge_base"; exit; fi

set_parents() { parents=; for id; do [[ $parents = *$id* ]] || parents+=" -p $id"; done; }
tips=
while read -r kind id _; do [ "$kind" = head ] || tips+=" $id"; done <<<"$state"
set_parents "$head" $tips
commit=$(git commit-tree $parents "$tree" <<<"$state")
echo "$commit $head $merge_base"
git cat-file -e "$BEFORE" 2>/dev/null || BEFORE=
# git leaves out the files of excluded parents, and makes deltas against them. This commit is only there to have those.
set_parents "$commit" $LAST $BEFORE $merge_base
link=$(git commit-tree $parents -m link "$tree")
range="$link ^$DEFAULT ^$tip \${LAST:+^$LAST}"
for edge in $(git rev-list --boundary $range); do
  [[ $edge = -* ]] || continue
  edge=\${edge#-}
  [ "$edge" = "$LAST" ] || [ -n "$(git rev-list -1 "$edge" "^$DEFAULT" "^$tip")" ] || printf '%s ' "$edge"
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
{ [ "$packed" = 0 ] && git unpack-objects -q </tmp/pack && git rev-list --objects --quiet $range; } || { rm -rf ${SAVED}; exit 1; }
base64 -w0 /tmp/pack
echo
[ -n "$BEFORE" ] || exit 0
compare() { git -c core.bigFileThreshold=2m diff-tree -r --find-renames "$@" "$BEFORE" "$commit"; }
compare --numstat | awk -F'\\t' '{ added += $1; removed += $2 } NR <= 10 { paths = paths "\\t" $3 } END { print NR "\\t" added + 0 "\\t" removed + 0 paths }'
compare --patch | first ${MAX_CARD_DIFF_BYTES + 1}`;

export interface TakenSnapshot {
  commit: string;
  head: string;
  mergeBase: string | null;
  leftOut: string[];
  bases: string[];
  /** Undefined if nothing has changed since the last snapshot. */
  pack?: Uint8Array<ArrayBuffer>;
  summary?: ChangeSummary;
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

function toSummary(counts: string, patch: Buffer): ChangeSummary {
  const [files, added, removed, ...paths] = counts.split("\t");
  const diff = patch.length > MAX_CARD_DIFF_BYTES ? undefined : String(patch);
  return { files: Number(files), added: Number(added), removed: Number(removed), paths, diff };
}

const isObjectId = (text: string): boolean => /^[0-9a-f]{40}([0-9a-f]{24})?$/.test(text);

/**
 * Parses the script's output, which cannot be trusted: git runs a submodule's own filters while it looks for changes
 * there. The ids later become arguments of git on the server, where any other text could be taken for an option.
 */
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
  { folder, mirror, ...options }: CheckoutLocation,
  { base, last = "", before = "" }: Previous,
): Promise<TakenSnapshot> {
  const output = await runSandboxScript(services, {
    name: "The checkpoint",
    script: WRITE_TREE + PACK,
    readOnly: { ...mirrorMounts(mirror), [WORKSPACE]: join(folder, "tree") },
    writable: scratchMount(folder),
    env: { DEFAULT: mirror.head, BASE: base, LAST: last, BEFORE: before, CLEAN_LFS, ...NO_FETCHING },
    maxBytes: 2 * MAX_PACK_BYTES,
    ...options,
  });
  return parseSnapshot(output);
}
