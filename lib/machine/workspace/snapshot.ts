// A snapshot is one commit. Its tree is the working files, its parents keep the branches and stashes, and its message names them.
import { join } from "node:path";
import { WORKSPACE } from "#core/constants.ts";
import { MIB } from "#core/http.ts";
import type { Services } from "#core/services.ts";
import { runSandboxScript } from "#machine/sandbox/script.ts";
import { type CheckoutLocation, MIRROR, mirrorMounts } from "./checkout.ts";

export const MAX_BUNDLE_BYTES: number = 32 * MIB;
export const MAX_UNTRACKED_BYTES: number = 24 * MIB;
const MAX_DIFF_BYTES = 2 * MIB;
const SCRATCH = "/opt/scratch";

// The checkout is read-only here. New objects go to a repo of our own, which borrows the checkout's.
const COMMIT_FILES = `
cd ${WORKSPACE}
head=$(git rev-parse -q --verify 'HEAD^{commit}' || echo "$DEFAULT")
state=$(
  echo "head $(git symbolic-ref -q HEAD || echo "$head")"
  git for-each-ref --format='branch %(objectname) %(refname)' refs/heads || true
  git rev-list --walk-reflogs refs/stash -- 2>/dev/null | tac | sed 's/^/stash /'
)
export GIT_DIR=${SCRATCH} GIT_WORK_TREE=${WORKSPACE} GIT_INDEX_FILE=/tmp/index GIT_AUTHOR_DATE='@0 +0000' GIT_COMMITTER_DATE='@0 +0000'
mkdir -p ${SCRATCH}/{objects/info,refs,info}
rm -f ${SCRATCH}/refs/checkpoint.lock
echo 'ref: refs/heads/none' >${SCRATCH}/HEAD
printf '%s\\n' ${MIRROR}/objects ${WORKSPACE}/.git/objects >${SCRATCH}/objects/info/alternates
{ printf '%s\\n' node_modules/ .venv/ __pycache__/; cat .git/info/exclude 2>/dev/null || true; } >${SCRATCH}/info/exclude
[ ! -f .git/shallow ] || cp .git/shallow ${SCRATCH}
cp -p .git/index /tmp/index 2>/dev/null || git read-tree "$head"

# New files go in from the smallest up, while there is room. A folder in this list is another repo.
git ls-files -z --others --exclude-standard | sed -z 's|^|./|' | xargs -0r stat --printf '%s %n\\0' | sort -zn | {
  total=0
  while IFS= read -rd '' line; do
    path=\${line#* ./} total=$((total + \${line%% *}))
    if [[ $path = */ ]] || ((total > ${MAX_UNTRACKED_BYTES})) || [[ ! -L $path && ! -r $path ]]; then printf '%s\\0' "$path"; fi
  done
} >/tmp/left-out
{ printf '.\\0'; sed -z 's/^/:(exclude,literal)/' /tmp/left-out; } | git add --all --pathspec-from-file=- --pathspec-file-nul
tree=$(git write-tree)
files=$(git commit-tree -p "$head" -m files "$tree")`;

const PACK = `
git cat-file -e "$BASE" || BASE=$head
parents=$(printf '%s\\n' "$files" "$BASE" $(sed -n 's/^\\(branch\\|stash\\) \\([0-9a-f]*\\).*/\\2/p' <<<"$state") | sort -u | sed 's/^/-p /')
commit=$(git commit-tree $parents "$tree" <<<"$state")
echo "$commit"
[ "$commit" != "$LAST" ] || [ -s /tmp/left-out ] || exit 0
git update-ref refs/checkpoint "$commit"
set -o pipefail
first() { head -c "$1" | base64 -w0; echo; }
head -z -n 100 /tmp/left-out | first 500000
git diff --find-renames "$BASE" "$files" | first ${MAX_DIFF_BYTES + 1} || [ $? = 141 ]
known=$(for commit in $SAVED_BASES; do ! git cat-file -e "$commit" || echo "^$commit"; done)
# With bitmaps, git would also leave out files that only the bases' history has.
git -c pack.useBitmaps=false bundle create --quiet - refs/checkpoint "^$DEFAULT" $known | first ${MAX_BUNDLE_BYTES + 1} >/tmp/bundle || [ "$(stat -c %s /tmp/bundle)" -gt ${MAX_BUNDLE_BYTES} ]
cat /tmp/bundle`;

function inScratch(
  services: Services,
  { folder, mirror, ...options }: CheckoutLocation,
  script: string,
  env?: Record<string, string>,
): Promise<string> {
  return runSandboxScript(services, {
    name: "The checkpoint",
    script: COMMIT_FILES + script,
    readOnly: { ...mirrorMounts(mirror), [WORKSPACE]: join(folder, "tree") },
    writable: { [SCRATCH]: join(folder, "scratch") },
    env: { DEFAULT: mirror.head, ...env },
    maxBytes: 2 * MAX_BUNDLE_BYTES,
    ...options,
  });
}

/** Commits the working files as they are now, as the base for a later diff, and returns the commit. */
export async function commitFiles(services: Services, place: CheckoutLocation): Promise<string> {
  return (await inScratch(services, place, '\necho "$files"')).trim();
}

export interface Snapshot {
  commit: string;
  /**
   * The git bundle, or undefined if it is too large. Restoring it needs only the files of the commits that it builds
   * on.
   */
  bundle?: Uint8Array<ArrayBuffer>;
  leftOut: string[];
  diff: string;
  truncated: boolean;
}

/**
 * Takes a snapshot, or returns undefined if nothing has changed since `last`. The bundle stops at `savedBases` as well
 * as at the default branch, so that it does not include the old history after a force-push.
 */
export async function takeSnapshot(
  services: Services,
  place: CheckoutLocation,
  base: string,
  savedBases: readonly string[],
  last = "",
): Promise<Snapshot | undefined> {
  const env = { BASE: base, SAVED_BASES: savedBases.join(" "), LAST: last };
  const [commit = "", ...parts] = (await inScratch(services, place, PACK, env)).split("\n");
  const [leftOut, diff, bundle] = parts.map((part) => Buffer.from(part, "base64"));
  if (!leftOut || !diff || !bundle) return undefined;
  const truncated = diff.length > MAX_DIFF_BYTES;
  return {
    commit,
    bundle: bundle.length > MAX_BUNDLE_BYTES ? undefined : bundle,
    leftOut: leftOut.toString().split("\0").slice(0, -1),
    diff: diff.toString("utf8", 0, truncated ? diff.lastIndexOf("\n") + 1 : undefined),
    truncated,
  };
}
