import { basename, join } from "node:path";
import { WORKSPACE } from "#core/constants.ts";
import type { Services } from "#core/services.ts";
import { HEADS } from "#machine/git/constants.ts";
import type { Mirror } from "#machine/git/mirror.ts";
import { ORIGIN, proxyUrlOf } from "#machine/git/proxy.ts";
import { runSandboxScript, type SandboxScript } from "#machine/sandbox/script.ts";

/** The path at which the mirror is mounted read-only in a sandbox. */
export const MIRROR = "/opt/mirror.git";

/** The path from which a checkout other than the main one borrows objects. It differs for each mirror. */
export const otherMirrorPath = ({ folder }: Pick<Mirror, "folder">): string => `/opt/mirrors/${basename(folder)}`;

/** The mounts with which a script can read a checkout, whether or not it is its thread's main one. */
export function mirrorMounts(mirror: Pick<Mirror, "folder">): Record<string, string> {
  return { [MIRROR]: mirror.folder, [otherMirrorPath(mirror)]: mirror.folder };
}

/** A checkout on this node's disk. The server's scripts see every checkout at /workspace. */
export interface CheckoutLocation extends Pick<SandboxScript, "signal" | "background"> {
  folder: string;
  mirror: Pick<Mirror, "folder" | "head">;
}

export function runInCheckout(
  services: Services,
  { folder, mirror, ...options }: CheckoutLocation,
  chore: Omit<SandboxScript, "writable"> & Partial<SandboxScript>,
): Promise<string> {
  return runSandboxScript(services, {
    ...options,
    ...chore,
    script: `cd ${WORKSPACE}\n${chore.script}`,
    readOnly: { ...mirrorMounts(mirror), ...chore.readOnly },
    writable: { [WORKSPACE]: join(folder, "tree"), ...chore.writable },
  });
}

const LINK_AS_OTHER = `
git remote set-url origin "$URL"
echo "$OBJECTS" >.git/objects/info/alternates`;

/** Points a checkout that is not its thread's main one at its own mirror and its own address on the git proxy. */
export async function linkAsOtherRepo(services: Services, place: CheckoutLocation): Promise<void> {
  const env = { URL: proxyUrlOf(place.mirror), OBJECTS: `${otherMirrorPath(place.mirror)}/objects` };
  await runInCheckout(services, place, { name: "Linking the checkout", script: LINK_AS_OTHER, env });
}

// git cannot tell by its time whether a file from the same second as the index has changed. Until the index is written
// again, every status and checkpoint would read all such files, and the first checkpoint would store a copy of each.
// Dating them earlier settles that, and a later change still shows. A few hundred files are not worth the two commands.
const BACKDATE = `
read -r second bytes <<<"$(stat -c '%Y %s' .git/index 2>/dev/null)"
if ((bytes > 20000)); then
  find . -path ./.git -prune -o ! -type d -newermt "@$((second - 1)).999999999" -exec touch -hd "@$((second - 1))" {} +
  git update-index -q --refresh
fi`;

// A branch that was pushed from another checkout needs this for `git pull`.
const TRACK = `git config "branch.$BRANCH.merge" >/dev/null || git branch --quiet --set-upstream-to "origin/$BRANCH" "$BRANCH"`;

const CLONE = `
isNew=
if [ -d .git ]; then
  # A spare. Its refs are made what a new clone's would be.
  git fetch --quiet --prune ${MIRROR} '+refs/heads/*:refs/remotes/origin/*' '+refs/tags/*:refs/tags/*'
  git branch --quiet --force --track "$DEFAULT" "refs/remotes/origin/$DEFAULT"
else
  git clone --quiet --shared --no-checkout --template= --branch "$DEFAULT" ${MIRROR} .
  git remote set-url origin ${ORIGIN}
  isNew=yes
fi
if [ -n "$BRANCH" ]; then git checkout --quiet --no-track -B "$BRANCH" "$START"; else git checkout --quiet --detach "$START"; fi
if [ -n "$IS_PUSHED" ]; then ${TRACK} || true; fi
if [ -n "$isNew" ]; then ${BACKDATE}
fi
# The mirror's HEAD follows a local repo's, so it may not be this thread's default branch.
git symbolic-ref refs/remotes/origin/HEAD "refs/remotes/origin/$DEFAULT"
git rev-parse HEAD`;

export function summarizeNames(names: readonly string[]): string {
  return names.slice(0, 10).join(", ") + (names.length > 10 ? " and more" : "");
}

/** Creates the checkout at `start`. With no branch, HEAD is detached. Returns its HEAD. */
export async function cloneCheckout(
  services: Services,
  place: CheckoutLocation & { mirror: Mirror },
  branch: string | null,
  start: string,
): Promise<string> {
  const { refs, defaultBranch } = place.mirror;
  const isPushed = branch !== null && refs.has(HEADS + branch);
  const output = await runInCheckout(services, place, {
    name: "The checkout",
    script: CLONE,
    env: { BRANCH: branch ?? "", START: start, DEFAULT: defaultBranch, IS_PUSHED: isPushed ? "yes" : "" },
  });
  return output.trim();
}

// Errors are ignored: the model may have left the checkout broken, and must still get it back to repair it.
const UPDATE = `
set +e
# Nothing runs in the checkout yet, so every lock was left by a git that was killed.
find .git -path '.git/objects/??' -prune -o -type f \\( -name '*.lock' -o -name packed-refs.new \\) -exec rm -f {} +
current=$(git branch --show-current)
# The thread's branch is renamed when the repo has no room for it.
if [[ $current = */* && $BRANCH = "\${current//\\//-}"* ]]; then git branch -M "$BRANCH"; fi
pushed() { git rev-parse -q --verify "origin/$BRANCH"; }
before=$(pushed)
git fetch --quiet --prune ${MIRROR} '+refs/heads/*:refs/remotes/origin/*'
after=$(pushed)
[ -z "$after" ] || ${TRACK}
if [ "$(git branch --show-current)" = "$BRANCH" ] && [[ $FOLLOW = always || ($FOLLOW = if-moved && $after != "$before") ]]; then
  git merge --quiet --ff-only "origin/$BRANCH" >&2
fi
git rev-parse -q --verify HEAD
true`;

/** Refreshes a kept checkout's `origin` refs, optionally fast-forwards its branch, and returns its HEAD. */
export async function updateCheckout(
  services: Services,
  place: CheckoutLocation,
  branch: string,
  follow: "always" | "if-moved" | "never",
): Promise<string> {
  return (
    await runInCheckout(services, place, {
      name: "Updating the checkout",
      script: UPDATE,
      env: { BRANCH: branch, FOLLOW: follow },
    })
  ).trim();
}
