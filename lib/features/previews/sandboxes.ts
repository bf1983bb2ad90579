// The sandboxes that previews are served from on this node: a live run's, one that is kept after its run, or one that is
// opened again for a visitor.

import type { Env } from "#core/env.ts";
import { logError } from "#core/log.ts";
import { memoize } from "#core/memoize.ts";
import type { Services } from "#core/services.ts";
import { whenWanted } from "#machine/workspace/folders.ts";
import type { Workspace } from "#machine/workspace/workspace.ts";

export const IDLE_MINUTES = 30;
const MAX_KEPT = 8;

export class PreviewSandbox {
  readonly workspace: Workspace;
  /** When the `preview` tool or a visitor last used it. Unset if neither has. */
  usedAt?: number;
  /** Set once no run is using it. */
  isKept = false;
  /** Set once it is no longer kept, or its run has ended without keeping it. */
  isClosing = false;
  private readonly released = Promise.withResolvers<void>();
  private idle?: NodeJS.Timeout;

  constructor(workspace: Workspace) {
    this.workspace = workspace;
  }

  touch(): void {
    this.usedAt = Date.now();
    this.idle?.refresh();
  }

  /** Resolves when the sandbox should close: it is idle, or a run or a clean-up needs one of its folders. */
  async keep(): Promise<void> {
    this.isKept = true;
    this.idle = setTimeout(this.release, IDLE_MINUTES * 60_000).unref();
    const unwatch = this.workspace.checkouts.map(({ folder }) => whenWanted(folder, this.release));
    await this.released.promise;
    this.isClosing = true;
    clearTimeout(this.idle);
    this.idle = undefined;
    for (const stop of unwatch) stop();
  }

  readonly release = (): void => this.released.resolve();
}

/** By the id of the run whose workspace it is. */
export const sandboxesOf = memoize((_env: Env) => new Map<string, PreviewSandbox>());

/** Makes a workspace reachable for previews. When its run ends, it stays open if `shouldKeep` says so. */
export function offerSandbox(
  { env }: Services,
  runId: string,
  workspace: Workspace,
  shouldKeep: (sandbox: PreviewSandbox) => Promise<boolean>,
): PreviewSandbox {
  const all = sandboxesOf(env);
  const sandbox = new PreviewSandbox(workspace);
  all.set(runId, sandbox);
  const forget = (): void => void (all.get(runId) === sandbox && all.delete(runId));
  workspace.closed.then(forget);
  workspace.keepOpen = async () => {
    sandbox.isClosing = !(await shouldKeep(sandbox).catch(logError("could not keep a preview open")));
    if (sandbox.isClosing) return undefined;
    const kept = [...all.values()].filter(({ isKept }) => isKept).sort((a, b) => (b.usedAt ?? 0) - (a.usedAt ?? 0));
    for (const oldest of kept.slice(MAX_KEPT - 1)) oldest.release();
    return { until: sandbox.keep().then(forget) };
  };
  return sandbox;
}

export async function closeSandboxes({ env }: Services): Promise<void> {
  const all = [...sandboxesOf(env).values()];
  for (const { release } of all) release();
  await Promise.all(all.filter(({ isKept }) => isKept).map(({ workspace }) => workspace.closed));
}
