import { AppError } from "#core/errors.ts";
import { note, warning } from "#core/events.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import type { SandboxRefusal } from "#machine/egress/policy.ts";
import { isAncestor } from "#machine/git/git.ts";
import type { GitAccess } from "#machine/git/proxy.ts";
import { isZeroId, type RefUpdate } from "#machine/git/push-request.ts";
import { submodulesOf } from "#machine/git/submodules.ts";
import type { ThreadMirror } from "#machine/git/thread-branches.ts";
import { reloadActor } from "#platform/access/changes.ts";
import { requireRepo } from "#platform/access/repo-rights.ts";
import type { WorkspaceOwner } from "./owner.ts";
import { markEvidenceStale } from "./stored-evidence.ts";

/** A person's own branch may only gain commits. The proxy's lease makes sure that `from` is still its tip. */
async function requireFastForwardIfOwned(
  { db }: Services,
  { repo, branch, folder }: ThreadMirror,
  { from, to }: RefUpdate,
): Promise<void> {
  if ((await db.thread.count({ where: { repo: repo.name, branch, branchOwnerId: { not: null } } })) === 0) return;
  if (isZeroId(from)) throw new AppError("forbidden", `${branch} is a person's own branch, and it has been deleted.`);
  if (!(await isAncestor(folder, from, to)))
    throw new AppError(
      "forbidden",
      `${branch} is a person's own branch, so a push may only add commits. Pull, and push without force.`,
    );
}

/** What the git proxy lets a run do in one of its repos. */
export function gitAccessOf(
  services: Services,
  run: WorkspaceOwner,
  mirror: ThreadMirror,
  onRefused: (refusal: SandboxRefusal & { secrets?: string[] }) => void,
): GitAccess {
  const topic = `push:${mirror.repo.name}` as const;
  let isPending = false;
  return {
    mirror,
    branch: run.preset.identity === "write" ? mirror.branch : null,
    threadId: run.threadId,
    submodules: () => submodulesOf(services, run, mirror),
    onRefused: (reason, secrets) => onRefused({ rule: secrets ? "git-proxy:secret" : "git-proxy", reason, secrets }),
    async beforePush(update) {
      if (run.isVisitor || run.signal.aborted) throw new AppError("forbidden", "The run has ended, so it cannot push.");
      if (run.isPlanning?.()) throw new AppError("forbidden", "The run is in plan mode, so it cannot push.");
      if (update) await requireFastForwardIfOwned(services, mirror, update);
      requireRepo(await reloadActor(services, run.requester), mirror.repo.name, "write", run.channelId);
      await run.record();
    },
    // The push has happened, so a failure here must not be reported as its failure.
    onPushed: (commit) =>
      markEvidenceStale(services, run.threadId, mirror.repo.name, commit).catch(
        logError("could not mark evidence stale"),
      ),
    async onLocalPush(text) {
      if (text) await run.record({ ...warning(text), topic });
      else if (isPending) await run.record({ ...note(`The pending commits are now on ${mirror.branch}.`), topic });
      isPending = text !== undefined;
    },
  };
}
