import { callLine } from "#core/call-line.ts";
import type { Services } from "#core/services.ts";
import type { Submodule } from "#machine/git/submodules.ts";
import { type CheckoutLocation, runInCheckout, summarizeNames } from "#machine/workspace/checkout.ts";
import { submoduleScript } from "#machine/workspace/complete-checkout.ts";
import { callsSince, findNewestSnapshot, type RecordedCall, type SnapshotRow } from "./rows.ts";
import { CREATE_SAVED, NO_FETCHING, scratchMount } from "./snapshot.ts";
import { withStore } from "./store.ts";
import { findSubmoduleWork, listWorkedSubmodules } from "./submodule-work.ts";
import { SAVED } from "./working-files.ts";

/** Stands for the copy in a fork's first checkpoint, which no node has yet. */
export const FORKED_COPY = "fork";

const NAME = "Restoring the workspace";
const MAX_LISTED_CALLS = 20;

// The objects go beside the checkout too, so that the next snapshot can build on them.
const ADD_OBJECTS = `
cat >/tmp/pack
for commit in $SHALLOW; do grep -qs "$commit" .git/shallow || echo "$commit" >>.git/shallow; done
${CREATE_SAVED}
for repo in .git ${SAVED}; do git --git-dir="$repo" index-pack --stdin </tmp/pack >&2; done`;

const CHECK_OUT = `
git rev-list --objects --quiet "$COMMIT" --not --remotes >&2 || exit 0
git read-tree -u --reset "$COMMIT"
own() { [ "$1" = "refs/heads/$SAVED_BRANCH" ] && echo "refs/heads/$BRANCH" || echo "$1"; }
if [ "$COMMIT" = "$HEAD" ]; then echo "branch $HEAD refs/heads/$BRANCH"; else git log -1 --format=%B "$COMMIT"; fi |
  while read -r kind value name; do
    case $kind:$value in
      head:refs/*) git symbolic-ref HEAD "$(own "$value")" ;;
      head:*) git update-ref --no-deref HEAD "$value" ;;
      branch:*) git update-ref "$(own "$name")" "$value" ;;
      stash:*) git stash store --message "$(git log -1 --format=%s "$value")" "$value" ;;
    esac
  done
git reset --quiet`;

const RESTORE = `${CHECK_OUT}
echo restored
git status --porcelain --untracked-files=all | cut -c4- | head -n 11`;

// It runs in the checkout, with a submodule's path. It prints the path once the work in it is restored.
const RESTORE_SUBMODULE = `
COMMIT=$(git log -1 --format=%B "$WORK" | while read -r id path; do [ "$path" != "$1" ] || echo "$id"; done)
[[ -n $COMMIT && -e $1/.git ]] || exit 0
HEAD= BRANCH= SAVED_BRANCH=
git cat-file blob "$WORK:packs/$1.pack" | git -C "./$1" unpack-objects -q
cd "./$1"
${CHECK_OUT}
printf '%s\\0' "$1"`;

const IS_WHOLE = `! git rev-list --quiet --all --not "$DEFAULT" 2>/dev/null || echo whole`;

const DROP_DEAD_REFS = `
GIT_REF_PARANOIA=1 git for-each-ref --format='%(objectname) %(refname)' refs/remotes refs/tags | while read -r id name; do
  git rev-list --quiet "$id" --not "$DEFAULT" 2>/dev/null || git update-ref --no-deref -d "$name"
done`;

class IncompleteError extends Error {}

/** The commit with a snapshot's work inside submodules, and those submodules. */
interface SubmoduleWork {
  commit: string;
  paths: string[];
}

interface RestoreRequest {
  workspace: string;
  history: string;
  branch: string;
  /** Calls made since then are still waiting for the checkout. */
  until: Date;
  loadSubmodules(): Promise<Submodule[]>;
}

/**
 * Copies the objects of a snapshot that the mirror lacks into a checkout, and then runs the script there. Returns
 * undefined if some of the objects are nowhere to be found.
 */
async function withObjects(
  services: Services,
  place: CheckoutLocation,
  snapshot: SnapshotRow,
  { script = "", env }: { script?: string; env?: Record<string, string> } = {},
): Promise<{ output: string; lostBases: string[]; work?: SubmoduleWork } | undefined> {
  const found = await withStore(services, snapshot, async (store) => {
    const range = [snapshot.commit, `^${place.mirror.head}`];
    await store.git(["rev-list", "--objects", "--quiet", ...range]).catch(() => {
      throw new IncompleteError();
    });
    const args = ["pack-objects", "--quiet", "--revs", "--local", "--window=0", "--stdout"];
    const pack = await store.git(args, `${range.join("\n")}\n`);
    const commit = await findSubmoduleWork(store, snapshot.commit);
    const work = commit ? { commit, paths: await listWorkedSubmodules(store, commit) } : undefined;
    return { pack, work, lostBases: store.lostBases, shallow: store.shallow };
  }).catch((error) => {
    if (!(error instanceof IncompleteError)) throw error;
  });
  if (!found) return undefined;
  const output = await runInCheckout(services, place, {
    name: NAME,
    script: ADD_OBJECTS + script,
    env: { ...env, ...NO_FETCHING, SHALLOW: found.shallow.join(" ") },
    writable: scratchMount(place.folder),
    stdin: found.pack,
  });
  return { output, lostBases: found.lostBases, work: found.work };
}

/** Checks out the submodules, each with its saved work. Returns the paths of those whose work was restored. */
async function restoreSubmodules(
  services: Services,
  place: CheckoutLocation,
  submodules: Submodule[],
  { commit }: SubmoduleWork,
): Promise<string[]> {
  const afterEach = `bash -euc "$RESTORE_SUBMODULE" restore`;
  const env = { RESTORE_SUBMODULE, WORK: commit };
  const output = await runInCheckout(services, place, { ...submoduleScript(submodules, afterEach), name: NAME, env });
  return output.split("\0").filter(Boolean);
}

function lostWork(calls: RecordedCall[]): string {
  const more = calls.length > MAX_LISTED_CALLS ? [`and ${calls.length - MAX_LISTED_CALLS} more`] : [];
  return [
    "What these calls changed may be lost, unless it was pushed:",
    ...calls.slice(0, MAX_LISTED_CALLS).map(callLine),
    ...more,
  ].join("\n- ");
}

/** Returns a notice of what may be lost when a resumed run's workspace is gone and had no checkpoint. */
export async function describeUnsavedWork(
  { db }: Services,
  run: { id: string; history: string },
  until: Date,
): Promise<string | undefined> {
  const calls = await callsSince(db, run.history, { runId: run.id, afterCall: "" }, until);
  return calls.length > 0
    ? `The workspace was checked out anew, as there was no checkpoint to restore.\n${lostWork(calls)}`
    : undefined;
}

/** Restores the newest snapshot into a new checkout. The notice tells the user and the model what was restored. */
export async function restoreCheckpoint(
  services: Services,
  place: CheckoutLocation,
  { workspace, history, branch, until, loadSubmodules }: RestoreRequest,
): Promise<{ restored: boolean; mayHaveLostWork: boolean; notice: string }> {
  const { db } = services;
  const checkpoint = await db.checkpoint.findUniqueOrThrow({ where: { workspace } });
  const [snapshot, calls] = await Promise.all([
    findNewestSnapshot(db, { workspace, isLost: false }),
    callsSince(db, history, checkpoint, until),
  ]);
  const outcome =
    snapshot &&
    (await withObjects(services, place, snapshot, {
      script: RESTORE,
      env: { COMMIT: snapshot.commit, HEAD: snapshot.head ?? "", SAVED_BRANCH: snapshot.branch, BRANCH: branch },
    }));
  const [restored, ...files] = outcome?.output.split("\n").filter(Boolean) ?? [];
  if (!snapshot || !outcome || !restored) {
    const notice =
      "The workspace could not be restored: its checkpoint builds on commits that the repo no longer has. It was checked out anew, and work that was not pushed is lost.";
    return { restored: false, mayHaveLostWork: true, notice };
  }
  const { leftOut } = snapshot;
  const { work } = outcome;
  const inSubmodules = work ? await restoreSubmodules(services, place, await loadSubmodules(), work) : [];
  const notInSubmodules = work?.paths.filter((path) => !inSubmodules.includes(path)) ?? [];
  const lostBases = outcome.lostBases.map((base) => base.slice(0, 12));
  const uncommitted = files.length > 0 ? `these uncommitted files: ${summarizeNames(files)}` : "no uncommitted files";
  const lines = [
    checkpoint.copy === FORKED_COPY
      ? `The workspace is as it was at the step that was forked, with its commits and ${uncommitted}. The branch is now ${branch} in place of ${snapshot.branch}, and has not been pushed.`
      : `The workspace was restored from its checkpoint of ${checkpoint.savedAt.toISOString().slice(0, 19)}Z, with its commits and ${uncommitted}.`,
    ...(inSubmodules.length > 0
      ? [`The work inside these submodules is there too: ${summarizeNames(inSubmodules)}.`]
      : []),
    ...(notInSubmodules.length > 0
      ? [
          `The work inside these submodules is lost, because what it builds on could not be fetched: ${summarizeNames(notInSubmodules)}.`,
        ]
      : []),
    "Files that git ignores and files outside the checkout were not restored, apart from what the repo's setup installs.",
    ...(leftOut.length > 0
      ? [`These were too large, or were repos of their own, and are lost: ${summarizeNames(leftOut)}.`]
      : []),
    ...(lostBases.length > 0
      ? [
          `The repo's history has been rewritten, and no longer has the commit that this work builds on (${summarizeNames(lostBases)}). Before pushing, move the work onto the new history with \`git rebase --onto\`.`,
        ]
      : []),
    ...(calls.length > 0 ? [lostWork(calls)] : []),
  ];
  return {
    restored: true,
    mayHaveLostWork: leftOut.length + notInSubmodules.length + calls.length > 0,
    notice: lines.join("\n"),
  };
}

/** Repairs a kept checkout's history if its mirror was pruned or recreated. The working files are not touched. */
export async function repairCheckout(services: Services, place: CheckoutLocation, workspace: string): Promise<void> {
  const env = { DEFAULT: place.mirror.head };
  if (await runInCheckout(services, place, { name: NAME, script: IS_WHOLE, env })) return;
  await runInCheckout(services, place, { name: NAME, script: DROP_DEAD_REFS, env });
  const snapshot = await findNewestSnapshot(services.db, { workspace, isLost: false });
  if (snapshot) await withObjects(services, place, snapshot);
}
