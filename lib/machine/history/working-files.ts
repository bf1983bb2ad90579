// The shell functions that read one repo of a checkout: the checkout's own, or a submodule. The agent writes that repo's
// config, which can name programs for git to run. So only its refs are read with that config, and never its files.
import { MIB } from "#core/http.ts";

export const MAX_UNTRACKED_BYTES: number = 24 * MIB;

export const SCRATCH = "/opt/scratch";
/** The repo that keeps the last snapshot's objects beside the checkout. The run's own sandbox never sees it. */
export const SAVED: string = `${SCRATCH}/history`;

// An LFS file is saved as a pointer only if the repo has its content. Otherwise the snapshot must hold the content.
export const CLEAN_LFS: string = `
content=$(mktemp)
trap 'rm $content' EXIT
cat >$content
id=$(sha256sum <$content | cut -c1-64)
[ -f "$LFS_MIRROR/lfs/objects/\${id:0:2}/\${id:2:2}/$id" ] || { cat $content; exit; }
printf 'version https://git-lfs.github.com/spec/v1\\noid sha256:%s\\nsize %s\\n' "$id" "$(stat -c %s $content)"`;

/** Sets `head`, and `refs`, which names HEAD, the branches and the stashes. It must run before GIT_DIR is set. */
const READ_REFS = `
read_refs() {
  local line current= branches=
  while IFS= read -r line; do
    [[ $line = ?branch* ]] || continue
    branches+=$'\\n'\${line:1}
    [[ $line != '*'* ]] || read -r _ head current <<<"$line"
  done <<<"$(git for-each-ref --format='%(HEAD)branch %(objectname) %(refname)' refs/heads)"
  if [ -z "$current" ]; then
    head=$(git rev-parse -q --verify 'HEAD^{commit}' || echo "$DEFAULT")
    current=$(git symbolic-ref -q HEAD || echo "$head")
  fi
  refs="head $current$branches"
  [ ! -s "$git_dir/logs/refs/stash" ] || refs+=$'\\n'$(git rev-list --walk-reflogs refs/stash -- | tac | sed 's/^/stash /')
}

set_parents() { parents=; for id; do [[ $parents = *$id* ]] || parents+=" -p $id"; done; }

# Commits the tree with the refs as its message, and with all that they name as its parents.
commit_state() {
  local kind id tips=
  while read -r kind id _; do [ "$kind" = head ] || tips+=" $id"; done <<<"$refs"
  set_parents "$head" $tips
  git commit-tree $parents "$tree" <<<"$refs"
}`;

// git reads a file again for as long as its index was written in the same second, as it is after a large checkout. So
// the copy of the index, with the changed files added, is kept for the next snapshot, until the repo's own changes.
const UPDATE_TRACKED = `
update_tracked() {
  local line path status kept own_excludes
  kept=$(stat -c %i-%s-%.9Z "$git_dir/index" 2>/dev/null) || kept=$head
  work=${SAVED}/work/$kept special=${SAVED}/work/$kept/special
  export GIT_INDEX_FILE=$work/index
  if [ -d ${SAVED}/kept/$kept ]; then mv ${SAVED}/kept/$kept $work; else
    mkdir $work
    cp -p "$git_dir/index" $work/index 2>/dev/null || git read-tree "$head"
    git ls-files -vsz | { grep -zE '^([a-zS]|. 160000)' || true; } >$special
  fi
  own_excludes=
  [ ! -s "$git_dir/info/exclude" ] || ! cp "$git_dir/info/exclude" $work/exclude || own_excludes="-X $work/exclude"

  # The index can tell git not to look at a file.
  while IFS= read -rd '' line; do
    path=\${line#*$'\\t'}
    [[ $line != [a-zS]* || ! -e $path ]] || printf '%s\\0' "$path"
  done <$special >$work/hidden
  [ ! -s $work/hidden ] || for flag in assume-unchanged skip-worktree; do git update-index --no-$flag -z --stdin <$work/hidden; done

  git ls-files -z --others --exclude-standard -X /tmp/exclude $own_excludes >$work/new &
  # To see whether a submodule is dirty, git would run that submodule's filters.
  git diff-files -z --name-status --ignore-submodules=dirty >$work/statuses
  wait $!
  # An overlay marks a deleted file with a device.
  while read -rd '' status && IFS= read -rd '' path; do
    if [[ $status = D || (! -L $path && ! -f $path && ! -d $path) ]]
    then printf '%s\\0' "$path" >&3; else printf '%s\\0' "$path"; fi
  done <$work/statuses >$work/changed 3>$work/deleted
  [ ! -s $work/changed ] || git update-index --add --remove --replace -z --stdin <$work/changed
  # A file that is new or deleted now may be neither the next time, so those changes go into a second copy.
  if [[ -s $work/deleted || -s $work/new ]]; then GIT_INDEX_FILE=/tmp/$kept; cp -p $work/index $GIT_INDEX_FILE; fi
  [ ! -s $work/deleted ] || git update-index --force-remove -z --stdin <$work/deleted
}`;

// New files go in from the smallest up, while there is room. A folder in this list is another repo.
const ADD_NEW = `
add_new() {
  [ ! -s $work/new ] || sed -z 's|^|./|' $work/new | xargs -0r stat --printf '%s %n\\0' | sort -zn | {
    total=0
    while IFS= read -rd '' line; do
      path=\${line#* ./} total=$((total + \${line%% *}))
      if [[ $path = */ ]] || ((total > ${MAX_UNTRACKED_BYTES})) || [[ ! -L $path && ! -r $path ]]
      then printf '%s\\0' "$prefix$path" >&3; else printf '%s\\0' "$path"; fi
    done
  } 3>>/tmp/left-out | git update-index --add --replace -z --stdin
}`;

/**
 * `write_tree` sets `tree` to the working files of the repo in the current folder, and then calls `save_submodule` for
 * each repo in its index. `prefix` is the folder's path in the checkout, `git_dir` and `objects` are the repo's
 * folders, and `$1` is a commit whose LFS files the repo's host has.
 */
const WRITE_TREE = `
write_tree() {
  local line
  export GIT_DIR=${SAVED} GIT_WORK_TREE=$PWD GIT_ALTERNATE_OBJECT_DIRECTORIES=$objects
  update_tracked
  # The index has only pointers for the LFS files that were staged or committed here.
  [ ! -d "$git_dir/lfs" ] || git diff-index --cached -z --name-only --diff-filter=AM "$1" -- ':(attr:filter=lfs)' |
    xargs -0r git --literal-pathspecs add --renormalize --
  add_new
  tree=$(git write-tree)
  while IFS= read -rd '' line; do
    [[ $line != ?' 160000'* ]] || save_submodule "\${line#*$'\\t'}"
  done <$special
}`;

export const WORKING_FILES: string = `
export GIT_CONFIG_PARAMETERS="$GIT_CONFIG_PARAMETERS 'filter.lfs.clean=bash -c \\"\\$CLEAN_LFS\\"'"
printf '%s\\n' node_modules/ .venv/ __pycache__/ >/tmp/exclude
${READ_REFS}${UPDATE_TRACKED}${ADD_NEW}${WRITE_TREE}`;
