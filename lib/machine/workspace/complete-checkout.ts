// Adds what a clone leaves out: submodules, the content of Git LFS files, and the work that a request took along.
import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { LRUCache } from "lru-cache";
import { note } from "#core/events.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { shellQuote } from "#core/shell-quote.ts";
import { git } from "#machine/git/git.ts";
import { LFS_PATH } from "#machine/git/lfs/serve.ts";
import { fetchLfsObjects } from "#machine/git/lfs/store.ts";
import { localPathOf } from "#machine/git/local-push.ts";
import type { Mirror } from "#machine/git/mirror.ts";
import { proxyUrlOf } from "#machine/git/proxy.ts";
import { type ParentMirror, type Submodule, type SubmoduleReader, submodulesOf } from "#machine/git/submodules.ts";
import type { ThreadMirror } from "#machine/git/thread-branches.ts";
import { programMount } from "#machine/sandbox/layout.ts";
import { type CheckoutLocation, otherMirrorPath, runInCheckout, summarizeNames } from "./checkout.ts";
import type { WorkspaceOwner } from "./owner.ts";

interface Checkout {
  run: WorkspaceOwner;
  mirror: ThreadMirror;
  folder: string;
  /** The commit that the checkout started at. */
  start: string;
}

// A submodule that the model has moved is left alone, unless the parent now records a later commit that it never had.
const SUBMODULE = `
submodule() (
  parent=$1 name=$2 path=$3 mirror=$4 url=$5
  cd "./$parent" && [ -e .git ] || exit
  wanted=$(git rev-parse -q --verify ":$path") || exit
  if [ -e "$path/.git" ]; then
    ! { git -C "$path" rev-parse HEAD; git -C "$path" rev-list --walk-reflogs HEAD; } | grep -qx "$wanted" || exit
    git -C "$path" fetch --quiet "$mirror" "$wanted" && git -C "$path" merge-base --is-ancestor HEAD "$wanted" || exit
  else git config "submodule.$name.url" "$mirror"; fi
  git -c protocol.file.allow=always submodule --quiet update --init --checkout --no-fetch --no-recommend-shallow -- ":(literal)$path"
  git config "submodule.$name.url" "$url"
  [ ! -e "$path/.git" ] || git -C "$path" remote set-url origin "$url"
) >&2
set +e`;

const LIST_EMPTY_SUBMODULES = `
empty() {
  git -C "./$1" ls-files -z --stage | sed -zn 's/^160000 [^\t]*\t//p' | while IFS= read -rd '' path; do
    if [ -e "$1$path/.git" ] && git -C "$1$path" diff --quiet --cached HEAD; then empty "$1$path/"
    elif [ "$(ls -A "$1$path" | grep -cvx .git)" = 0 ]; then printf '%s\\0' "$1$path"; fi
  done
}
empty ''
true`;

// git-lfs finds the objects in the mirror. The address is set here because it must override the repo's .lfsconfig.
const SMUDGE = `
cd "./$FOLDER"
export PATH=/opt/bin:$PATH GIT_CONFIG_PARAMETERS="$GIT_CONFIG_PARAMETERS 'filter.lfs.process=git-lfs filter-process'"
export GIT_ALTERNATE_OBJECT_DIRECTORIES=$OBJECTS
git config lfs.url "$URL"
git lfs checkout >&2 || true
git lfs ls-files | sed -n 's/^[0-9a-f]* - //p' | head -n 100`;

/** Returns the script that checks out the submodules. `afterEach` is a command that is then given each one's path. */
export function submoduleScript(
  all: Submodule[],
  afterEach = ":",
): { script: string; readOnly: Record<string, string> } {
  const served = all.flatMap(({ mirror, ...entry }) => (mirror ? [{ ...entry, mirror }] : []));
  const calls = served.flatMap(({ parent, name, path, mirror }) => {
    const words = [parent, name, posix.relative(parent || ".", path), otherMirrorPath(mirror), proxyUrlOf(mirror)];
    return [`submodule ${words.map(shellQuote).join(" ")}`, `${afterEach} ${shellQuote(path)}`];
  });
  return {
    script: [SUBMODULE, ...calls, "true"].join("\n"),
    readOnly: Object.fromEntries(served.map(({ mirror }) => [otherMirrorPath(mirror), mirror.folder])),
  };
}

/** Returns the paths of the submodules that are still empty. */
async function checkOutSubmodules(services: Services, place: CheckoutLocation, all: Submodule[]): Promise<string[]> {
  const { script, readOnly } = submoduleScript(all);
  const name = "Checking out the submodules";
  const output = await runInCheckout(services, place, { name, script: script + LIST_EMPTY_SUBMODULES, readOnly });
  return output.split("\0").filter(Boolean);
}

const lfsUsers = new LRUCache<string, Promise<boolean>>({ max: 200 });

/** Whether any .gitattributes file of a commit sends files through Git LFS. */
export function usesLfs({ folder }: Mirror, commit: string): Promise<boolean> {
  const search = ["grep", "--quiet", "-e", "filter=lfs", commit, "--", ":(glob)**/.gitattributes"];
  const found = lfsUsers.get(commit) ?? git(folder, search).then(Boolean, () => false);
  lfsUsers.set(commit, found);
  return found;
}

/** Replaces the LFS pointers of one repo in the checkout. Returns the files that are still pointers. */
async function checkOutLfsFiles(
  services: Services,
  place: CheckoutLocation,
  { mirror, commit, path }: { mirror: Mirror; commit: string; path: string },
): Promise<string[]> {
  if (!(await usesLfs(mirror, commit))) return [];
  await fetchLfsObjects(services, mirror, commit, place.signal).catch(logError("could not fetch Git LFS files"));
  const output = await runInCheckout(services, place, {
    name: "Checking out the Git LFS files",
    script: SMUDGE,
    readOnly: { ...programMount("git-lfs"), [otherMirrorPath(mirror)]: mirror.folder },
    env: { FOLDER: path, URL: proxyUrlOf(mirror) + LFS_PATH, OBJECTS: `${otherMirrorPath(mirror)}/objects` },
  }).catch(() => "all of them");
  return output
    .split("\n")
    .filter(Boolean)
    .map((name) => posix.join(path, name));
}

/**
 * Checks out the submodules and LFS files of a checkout that started at `commit`. Returns a warning for each kind that
 * is incomplete.
 */
export async function completeCheckout(
  services: Services,
  { run, mirror, folder }: { run: SubmoduleReader; mirror: ParentMirror; folder: string },
  commit: string,
): Promise<string[]> {
  const place = { folder, mirror, signal: run.signal };
  const submodules = await submodulesOf(services, run, mirror);
  const hasSubmodules = submodules.length > 0 || existsSync(join(folder, "tree/.gitmodules"));
  const empty = hasSubmodules ? await checkOutSubmodules(services, place, submodules) : [];
  const pointers = await checkOutLfsFiles(services, place, { mirror, commit, path: "" });
  for (const { mirror: source, ...entry } of submodules)
    if (source && !empty.includes(entry.path))
      pointers.push(...(await checkOutLfsFiles(services, place, { ...entry, mirror: source })));

  const reasons = Map.groupBy(empty.toSorted(), (path) => {
    const known = submodules.find((submodule) => submodule.path === path);
    if (!known) return "Only those that the default branch or the base lists are fetched.";
    return known.problem ?? "The recorded commit could not be checked out.";
  });
  return [
    ...[...reasons].map(([reason, paths]) => describeLeftOut(paths, reason)),
    ...(pointers.length > 0
      ? [`These Git LFS files could not be fetched, and hold only their pointers: ${summarizeNames(pointers)}.`]
      : []),
  ];
}

function describeLeftOut(paths: readonly string[], reason: string): string {
  return `Skipped submodules, whose folders are empty: ${summarizeNames(paths)}. ${reason}`;
}

/** Returns what the system prompt says about a repo's submodules and LFS files. */
export async function describeParts(services: Services, run: WorkspaceOwner, mirror: ThreadMirror): Promise<string[]> {
  const [submodules, hasLfs] = await Promise.all([
    submodulesOf(services, run, mirror),
    usesLfs(mirror, mirror.baseHead),
  ]);
  const leftOut = Map.groupBy(submodules, ({ problem }) => problem);
  return [
    ...[...leftOut].map(([problem, some]) => {
      const paths = some.map(({ path }) => path).sort();
      return problem
        ? `${describeLeftOut(paths, problem)} A search cannot see their code, so say that where it matters.`
        : `These submodules are checked out: ${summarizeNames(paths)}. What you change inside one cannot be pushed from there.`;
    }),
    ...(hasLfs ? ["The repo uses Git LFS, which is set up. Change, commit and push such files as usual."] : []),
  ];
}

/** Applies the uncommitted work that the thread's first request took along. Returns the commit that it is on, if there is any. */
export async function applyStartingWork(
  services: Services,
  { run, mirror, folder, start }: Checkout,
): Promise<string | undefined> {
  if (!localPathOf(mirror.repo.url)) return undefined;
  const work = await services.db.startingWork.findFirst({
    where: { threadId: run.threadId, thread: { repo: mirror.repo.name } },
  });
  // A checkout that starts anywhere else is of the thread's pushed branch, or of a pull request.
  if (!work || (start !== mirror.baseHead && start !== work.commit)) return undefined;
  const head = await runInCheckout(
    services,
    { folder, mirror, signal: run.signal },
    {
      name: "Taking the uncommitted work along",
      // The person may have committed since they asked. The run still starts from what they had then.
      script: 'git reset --quiet --hard "$COMMIT" || true\ngit apply --whitespace=nowarn\ngit rev-parse HEAD',
      env: { COMMIT: work.commit },
      stdin: work.patch,
    },
  );
  await run.record(note("The checkout starts with the requester's uncommitted changes."));
  return head.trim();
}
