import type { LiveRun } from "#core/live-run.ts";
import type { Services } from "#core/services.ts";
import type { Tool } from "#core/tool.ts";
import { RunGate } from "#engine/gate/run-gate.ts";
import { refreshMirror } from "#machine/git/mirror.ts";
import { getRepo } from "#machine/git/repos.ts";
import { pinBranches, type ThreadMirror } from "#machine/git/thread-branches.ts";
import { openWorkspace } from "#machine/workspace/workspace.ts";
import { requireRepo } from "#platform/access/repo-rights.ts";
import { loadActor } from "#platform/access/users.ts";
import { modelOfRun } from "../choose.ts";
import type { Attempt } from "./live.ts";
import type { WriteUp } from "./write-up.ts";

declare module "#core/feature.ts" {
  interface Feature {
    /** Runs before the workspace opens, on each attempt. It may answer the commit that a new checkout starts at. */
    beforeWorkspace?(
      services: Services,
      run: LiveRun,
      mirror: ThreadMirror,
      ref: string | null,
    ): Promise<string | undefined>;
  }
}

/** Gives the run its model, its workspace and its gate. Answers its tools. */
export async function equip(services: Services, { row, run }: Attempt, writeUp: WriteUp): Promise<Tool[]> {
  // Access may have been lost while the run was queued, or while no server was up.
  if (row.repo) requireRepo(await loadActor(services, row.requester), row.repo, run.preset.identity, row.channelId);
  run.model = modelOfRun(services, row.model);
  if (row.repo && run.preset.identity !== "none") {
    const repo = await getRepo(services, row.repo);
    const mirror = await pinBranches(services, run, await refreshMirror(services, repo, run.signal));
    let { ref } = row;
    for (const feature of services.features) ref = (await feature.beforeWorkspace?.(services, run, mirror, ref)) ?? ref;
    run.signal.throwIfAborted();
    run.workspace = openWorkspace(services, run, mirror, ref, row.history);
  }
  const tools = (await Promise.all(services.features.map((feature) => feature.tools?.(services, run) ?? []))).flat();
  run.gate = new RunGate(
    services,
    run,
    tools.map((tool) => writeUp.bounded(tool)),
  );
  return tools;
}
