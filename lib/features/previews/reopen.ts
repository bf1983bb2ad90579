import type { Env } from "#core/env.ts";
import { AppError } from "#core/errors.ts";
import { memoize } from "#core/memoize.ts";
import type { Services } from "#core/services.ts";
import { listOtherRepos } from "#engine/runs/thread-repos.ts";
import type { RunRow } from "#engine/runs/view.ts";
import { openThreadMirror } from "#machine/git/thread-branches.ts";
import { openOtherRepos } from "#machine/workspace/other-repos.ts";
import type { WorkspaceOwner } from "#machine/workspace/owner.ts";
import { Workspace } from "#machine/workspace/workspace.ts";
import { loadActor } from "#platform/access/users.ts";
import { presetOf, WRITING_RUNS } from "#platform/db/run-row.ts";
import { offerSandbox, type PreviewSandbox } from "./sandboxes.ts";

const openingOn = memoize((_env: Env) => new Map<string, Promise<PreviewSandbox>>());

async function open(services: Services, row: RunRow): Promise<PreviewSandbox> {
  const cleanUps: (() => Promise<void> | void)[] = [];
  const owner: WorkspaceOwner = {
    ...row,
    isVisitor: true,
    requester: await loadActor(services, row.requester),
    preset: presetOf(row),
    signal: new AbortController().signal,
    // The run's record is closed. A restore still asks this whether the workspace is its to take.
    async record() {
      const where = {
        history: row.history,
        id: { gt: row.id },
        ...WRITING_RUNS,
        OR: [{ endedAt: null }, { startedAt: { not: null } }],
      };
      if (owner.preset.identity === "write" && (await services.db.run.count({ where })))
        throw new AppError("conflict", "A run has started in this thread.");
    },
    abandon() {},
    onClose: (cleanUp) => void cleanUps.push(cleanUp),
  };
  const mirror = await openThreadMirror(services, owner, row.repo ?? "");
  const others = await openOtherRepos(services, owner, await listOtherRepos(services, row));
  const workspace = new Workspace(services, owner, {
    mirror,
    others,
    start: { ref: row.ref },
    loadMounts: async () => ({}),
  });
  workspace.skipHeadStart();
  let sandbox: PreviewSandbox;
  try {
    await workspace.sandbox;
    sandbox = offerSandbox(services, row.id, workspace, async () => true);
  } finally {
    // From here on, it is a workspace whose run has ended.
    for (const cleanUp of cleanUps) await cleanUp();
  }
  return sandbox;
}

/** Opens the workspace of a run that has ended, restoring it if this node lacks it, and starts the repo's services. */
export function reopenSandbox(services: Services, row: RunRow): Promise<PreviewSandbox> {
  const opening = openingOn(services.env);
  const sandbox = opening.get(row.id) ?? open(services, row).finally(() => opening.delete(row.id));
  opening.set(row.id, sandbox);
  return sandbox;
}
