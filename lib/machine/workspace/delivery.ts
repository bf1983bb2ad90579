import { join } from "node:path";
import { WORKSPACE } from "#core/constants.ts";
import type { Delivery } from "#core/delivery.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { BOT_EMAIL } from "#machine/git/constants.ts";
import { refreshMirror } from "#machine/git/mirror.ts";
import type { ThreadMirror } from "#machine/git/thread-branches.ts";
import { runSandboxScript } from "#machine/sandbox/script.ts";
import { WRITING_RUNS } from "#platform/db/run-row.ts";
import { MIRROR, mirrorMounts } from "./checkout.ts";

const TIMEOUT_MS = 2 * 60_000;
const FETCH_TIMEOUT_MS = 5000;

// What was pushed is read from the mirror, which the model cannot write, and never from the checkout's view of origin.
const COUNT = `
set -o pipefail
remote() { git --git-dir=${MIRROR} "$@"; }
if pushed=$(remote rev-parse -q --verify "refs/heads/$BRANCH"); then
  commits=$(remote rev-list --count --ignore-missing "$pushed" "^refs/heads/$BASE")
fi
# This is printed first, because git status runs the filters that the checkout's config names.
echo "\${commits:-0} $pushed"
[ -d ${WORKSPACE} ] || { echo 0 0; exit; }
cd ${WORKSPACE}
# The local copy of the base falls out of step when the base is rewritten, so it counts only if the model committed on it.
tips=(HEAD "--exclude=$BASE" --branches)
[ "$(git log -1 --format=%ce --ignore-missing "refs/heads/$BASE" --)" != ${BOT_EMAIL} ] || tips=(HEAD --branches)
unpushed=$(remote for-each-ref --format='^%(objectname)' | git rev-list --count --ignore-missing "\${tips[@]}" --stdin)
changed() { git --no-optional-locks status --porcelain --untracked-files=all | cut -c4-; }
stashed() { git stash list --format=%H | xargs -rn1 git stash show --include-untracked --name-only; }
# Only git status quotes a name that has a space.
uncommitted=$({ changed && stashed; } | tr -d '"' | sort -u | wc -l)
echo "$unpushed $uncommitted"`;

/** Counts what a writing run has pushed and, if `folder` is given, what exists only in its workspace. */
export async function countDelivery(
  services: Services,
  { folder, mirror }: { folder?: string; mirror: ThreadMirror },
): Promise<Delivery> {
  const { base, branch } = mirror;
  const output = await runSandboxScript(services, {
    name: "Counting what was pushed",
    script: COUNT,
    readOnly: { ...mirrorMounts(mirror), ...(folder && { [WORKSPACE]: join(folder, "tree") }) },
    writable: {},
    env: { BRANCH: branch, BASE: base },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const lines = output.trim().split("\n");
  const [commits, head] = lines[0]?.split(" ") ?? [];
  const [unpushed, uncommitted] = lines.at(-1)?.split(" ") ?? [];
  return {
    repo: mirror.repo.name,
    base,
    branch,
    head: head || null,
    commits: Number(commits),
    unpushed: Number(unpushed),
    uncommitted: Number(uncommitted),
    pullRequest: null,
  };
}

/**
 * Counts for a run that ended before its workspace was ready. It changed nothing, so the previous run's unpushed counts
 * apply.
 */
export async function countUntouched(
  services: Services,
  { history, mirror }: { history: string; mirror: ThreadMirror },
): Promise<Delivery> {
  const [pushed, before] = await Promise.all([
    countDelivery(services, { mirror }),
    services.db.run.findFirst({
      where: { history, endedAt: { not: null }, deliveries: { not: [] } },
      orderBy: { id: "desc" },
      select: { deliveries: true },
    }),
  ]);
  const earlier = (before?.deliveries ?? []) as Delivery[];
  const { unpushed = 0, uncommitted = 0 } = earlier.find(({ repo }) => repo === pushed.repo) ?? {};
  return { ...pushed, unpushed, uncommitted };
}

/**
 * Refreshes the mirror if a child run may have pushed from another node. The timeout keeps a hung remote from delaying
 * the run's end.
 */
export async function fetchChildrensPushes(services: Services, parentId: string, mirror: ThreadMirror): Promise<void> {
  const where = { parentId, ...WRITING_RUNS };
  if (!(await services.db.run.findFirst({ where, select: { id: true } }))) return;
  await refreshMirror(services, mirror.repo, AbortSignal.timeout(FETCH_TIMEOUT_MS)).catch(
    logError("could not fetch what a child run pushed"),
  );
}
