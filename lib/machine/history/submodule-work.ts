// The work inside submodules is saved as one more parent of a snapshot. Its tree has three folders:
// - `packs` has a git pack for each submodule, with a snapshot of it. Only a restore reads these, into a new clone.
// - `before` and `after` have the files that the work changes, so that a diff needs no mirror of the submodule.
// Its message has a line for each submodule: the id of that snapshot, and the path.
import { MIB } from "#core/http.ts";
import { shellQuote } from "#core/shell-quote.ts";
import { BOT_EMAIL } from "#machine/git/constants.ts";
import { otherMirrorPath } from "#machine/workspace/checkout.ts";
import type { ServedSubmodule } from "#machine/workspace/folders.ts";
import type { Store } from "./store.ts";

export const MAX_SUBMODULE_BYTES: number = 8 * MIB;

// Any other repo inside the checkout could not be cloned again, so its work is only named as left out.
const SAVE_WORK = `
# The same work must always give the same commit.
fix_dates() { export GIT_AUTHOR_DATE="@$1 +0000" GIT_COMMITTER_DATE="@$1 +0000"; }

save_work() {
  local recorded own upstream origin state old_mode new_mode old new file
  recorded=$(git rev-parse -q --verify "$head:$1" || true)
  cd "./$1"
  path=$prefix$1 prefix=$prefix$1/
  export LFS_MIRROR=\${mirrors[$path]-}
  unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_ALTERNATE_OBJECT_DIRECTORIES
  git_dir=$(git --git-dir=.git rev-parse --absolute-git-dir)
  read_refs
  own=$(git rev-list -1 --committer=${BOT_EMAIL} HEAD --branches --not --remotes)
  objects=/tmp/objects-$BASHPID
  ln -s "$git_dir/objects" $objects
  write_tree "\${pinned[$path]-$head}"
  if [[ -z $own && $refs != *$'\\n'stash* && $tree = $(git rev-parse "$head^{tree}") ]]; then
    [[ -n $LFS_MIRROR && $head != "$recorded" ]] || return 0
  fi
  [ -n "$LFS_MIRROR" ]

  GIT_ALTERNATE_OBJECT_DIRECTORIES+=:$LFS_MIRROR/objects
  upstream=$(git --git-dir="$LFS_MIRROR" for-each-ref --format='^%(objectname)'; git rev-parse -q --verify "^\${pinned[$path]}^{commit}" || true)
  origin=$(git rev-list --boundary --stdin "$head" <<<"$upstream" | sed -n '/^-/{s///p;q}')
  state=$(fix_dates "$(git log -1 --format=%ct "$head")"; commit_state)
  # Without compression, the pack is the same for the same work, and is stored as a delta of the last one.
  git pack-objects --quiet --revs --no-reuse-object --window=0 --compression=0 --stdout <<<"$state"$'\\n'"$upstream" |
    head -c ${MAX_SUBMODULE_BYTES + 1} >$objects.pack
  [ "\${PIPESTATUS[0]}" = 0 ]
  git diff-tree -r -z "\${origin:-$head}" "$tree" >$objects.diff
  while read -rd '' old_mode new_mode old new _ && IFS= read -rd '' file; do
    [[ $old_mode != :1[02]* ]] || { printf '%s %s\\t%s\\0' "\${old_mode#:}" "$old" "before/$path/$file"; echo "$old" >&3; }
    [[ $new_mode != 1[02]* ]] || printf '%s %s\\t%s\\0' "$new_mode" "$new" "after/$path/$file"
  done <$objects.diff >$objects.entries 3>$objects.old
  { git cat-file --batch-check='%(objectsize)' <$objects.old; stat -c %s $objects.pack; } |
    awk '{ total += $1 } END { exit total > ${MAX_SUBMODULE_BYTES} }'
  printf '100644 %s\\t%s\\0' "$(git hash-object -w --stdin <$objects.pack)" "packs/$path.pack" >>$objects.entries
  cat $objects.entries >>/tmp/submodule-files
  echo "$state $path" >>/tmp/submodule-states
  printf :%s $objects >>/tmp/submodule-objects
}

save_submodule() {
  [[ ! -L $1 && -d $1 ]] || return 0
  # git does not see the files in the folder of a submodule that is not checked out.
  if [ ! -e "$1/.git" ]; then
    [ -z "$(find "./$1" -type f,l -print -quit)" ] || printf '%s\\0' "$prefix$1" >>/tmp/left-out
    return
  fi
  # bash ignores errors in a command whose status is tested, so the status is read afterwards.
  set +e
  (set -e; save_work "$1") </dev/null >&2 2>/dev/null
  [ $? = 0 ] || printf '%s\\0' "$prefix$1" >>/tmp/left-out
  set -e
}

# Sets submodule_work to the commit described above, if there is any such work, and adds it to the refs.
commit_submodule_work() {
  submodule_work=
  [ -f /tmp/submodule-states ] || return 0
  GIT_ALTERNATE_OBJECT_DIRECTORIES+=$(</tmp/submodule-objects)
  GIT_INDEX_FILE=/tmp/submodule-index git update-index -z --index-info </tmp/submodule-files
  submodule_work=$(fix_dates 0; git commit-tree "$(GIT_INDEX_FILE=/tmp/submodule-index git write-tree)" </tmp/submodule-states)
  refs+=$'\\n'"submodules $submodule_work"
}`;

/** Returns the shell functions that save the work inside these submodules. */
export function savingSubmodules(submodules: readonly ServedSubmodule[]): string {
  const table = (value: (submodule: ServedSubmodule) => string): string =>
    submodules.map((submodule) => `[${shellQuote(submodule.path)}]=${shellQuote(value(submodule))}`).join(" ");
  return `\ndeclare -A mirrors=(${table(otherMirrorPath)}) pinned=(${table(({ commit }) => commit)})${SAVE_WORK}`;
}

/** Returns the commit with the work inside a snapshot's submodules, if it has any. */
export async function findSubmoduleWork(store: Store, snapshot: string): Promise<string | undefined> {
  const { bytes } = await store.read(["log", "-1", "--format=%B", snapshot, "--"], MIB);
  return /^head .*\nsubmodules ([0-9a-f]{40,64})\n+$/s.exec(String(bytes))?.[1];
}

/** Returns the paths of the submodules that the commit has work in. */
export async function listWorkedSubmodules(store: Store, work: string): Promise<string[]> {
  const message = String(await store.git(["log", "-1", "--format=%B", work, "--"]));
  return [...message.matchAll(/^\w+ (.+)$/gm)].map(([, path = ""]) => path);
}

type Files = Map<string, string>;

/** Returns the mode and id of each file in one of the commit's folders, by path. */
async function readFolder(store: Store, work: string | undefined, folder: "before" | "after"): Promise<Files> {
  const listing = work ? String(await store.git(["ls-tree", "-rz", work, "--", folder])) : "";
  const entries = listing.matchAll(/([^\t]+)\t\w+\/([^\0]+)\0/gy);
  return new Map([...entries].map(([, entry = "", path = ""]) => [path, entry]));
}

/** Returns a tree with the files that either work changes, as they are with `work`. */
async function treeWith(store: Store, work: string | undefined, other: string | undefined): Promise<string> {
  const files = await readFolder(store, other, "before");
  for (const path of (await readFolder(store, work, "before")).keys()) files.delete(path);
  const entries = [...files, ...(await readFolder(store, work, "after"))];
  return store.writeTree(entries.map(([path, entry]) => `${entry}\t${path}\0`).join(""));
}

/** Returns two trees whose difference is what changed inside the submodules between two snapshots, if anything did. */
export async function compareSubmodules(store: Store, from: string, to: string): Promise<[string, string][]> {
  const [before, after] = await Promise.all([from, to].map((snapshot) => findSubmoduleWork(store, snapshot)));
  return before === after ? [] : [[await treeWith(store, before, after), await treeWith(store, after, before)]];
}
