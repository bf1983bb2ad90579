import { setTimeout as sleep } from "node:timers/promises";
import { type Delivery, hasUndeliveredWork } from "#core/delivery.ts";
import { AppError } from "#core/errors.ts";
import { type CallRef, warning } from "#core/events.ts";
import { toAppError } from "#core/http.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import type { ToolResult } from "#core/tool.ts";
import type { SandboxRefusal } from "#machine/egress/policy.ts";
import type { ThreadMirror } from "#machine/git/thread-branches.ts";
import type { Sandbox } from "#machine/sandbox/sandbox.ts";
import { reloadActor } from "#platform/access/changes.ts";
import { requireRepo } from "#platform/access/repo-rights.ts";
import { retryOutage } from "#platform/db/retry.ts";
import { Checkpoints } from "./checkpoints.ts";
import { countDelivery, countUntouched, fetchChildrensPushes } from "./delivery.ts";
import { acquireFolder, discardFolder, markUsed, workspaceFolder } from "./folders.ts";
import { gitVariables } from "./git-settings.ts";
import type { WorkspaceOwner } from "./owner.ts";
import { findCopy, prepareCheckout } from "./prepare-checkout.ts";
import { openProxiedSandbox } from "./proxied-sandbox.ts";

export type { SandboxRefusal };

const MAX_REFUSALS_PER_CALL = 10;
/**
 * Starting a process stalls the server for a few milliseconds, so the checkout waits this long for the first model call
 * to go out.
 */
const HEAD_START_MS = 60;

export interface Workspace {
  mirror: ThreadMirror;
  /** Resolves once the checkout is ready. It is prepared while the first model call is in flight. */
  sandbox: Promise<Sandbox>;
  /** Ends the first model call's head start, for a caller that is waiting for the sandbox. */
  skipHeadStart(): void;
  /** The notice for the model if the workspace differs from how earlier turns left it. Never rejects. */
  notice: Promise<string | undefined>;
  /** Set by the gate while a call runs, so that a refusal is recorded on the call that caused it. */
  onRefused?: (refusal: SandboxRefusal) => void;
  /** The reasons for the sandbox's refusals during the current call. */
  refusals: Set<string>;
  /** Runs a call that may change files, and schedules a checkpoint. New checkpoint warnings are added to its output. */
  change(call: CallRef, work: () => Promise<ToolResult>): Promise<ToolResult>;
  /** Returns the counts if this run may have changed files, and the workspace holds work that is not pushed. */
  undeliveredWork(): Promise<Delivery | undefined>;
}

export interface CheckoutStart {
  /** The commit for a new checkout. By default it is the thread's branch, or else its base. */
  ref: string | null;
  /** The address by which the repo's host knows the requester. */
  authorEmail?: string;
}

interface WorkspaceOptions {
  mirror: ThreadMirror;
  start: CheckoutStart;
  /** Returns more host folders for the sandbox to read, keyed by where they appear inside. */
  loadMounts(): Promise<Record<string, string>>;
}

/**
 * Opens a run's workspace. A writing run gets the workspace of its history, so a thread's turns share one and a child
 * run has its own. A read-only run gets a disposable copy.
 */
export function openWorkspace(
  services: Services,
  run: WorkspaceOwner,
  { mirror, start: { ref, authorEmail }, loadMounts }: WorkspaceOptions,
): Workspace {
  const { history } = run;
  if (services.sandboxProblem) throw new AppError("setup", services.sandboxProblem);
  const name = run.preset.identity === "write" ? history : undefined;
  const folder = workspaceFolder(services.env, name ?? run.id);
  const notice = Promise.withResolvers<string | undefined>();
  const wanted = Promise.withResolvers<void>();
  const refusals = new Set<string>();
  const undo: (() => unknown)[] = [];
  let checkpoints: Checkpoints | undefined;
  let changing: Promise<unknown> | undefined;
  /** The latest delivery count, cached until a call may have changed it. */
  let counted: Promise<Delivery> | undefined;

  function count(): Promise<Delivery> {
    const pushed = { mirror, branch: run.branch ?? "" };
    counted ??= fetchChildrensPushes(services, run.id, mirror).then(() =>
      checkpoints ? countDelivery(services, { ...pushed, folder }) : countUntouched(services, { ...pushed, history }),
    );
    return counted;
  }

  async function storeDelivery(): Promise<void> {
    const delivery = await count().catch((error) => run.record(warning(toAppError(error).message)));
    const where = { id: run.id, attempt: run.attempt };
    if (delivery)
      await retryOutage(services, () => services.db.run.updateMany({ where, data: { deliveries: [delivery] } }));
  }

  /** Reports each reason only once per call, because package managers retry. */
  function onRefused(refusal: SandboxRefusal): void {
    if (refusals.has(refusal.reason) || refusals.size >= MAX_REFUSALS_PER_CALL) return;
    refusals.add(refusal.reason);
    workspace.onRefused?.(refusal);
  }

  async function prepare(): Promise<Sandbox> {
    const began = performance.now();
    undo.push(await acquireFolder(folder, run.signal), () =>
      name ? markUsed(folder) : discardFolder(services.env, folder),
    );
    const start = ref ?? mirror.refs.get(`refs/heads/${run.branch}`) ?? mirror.baseHead;
    const filling = { run, mirror, folder, start, workspace: name, onNotice: notice.resolve };
    const found = await findCopy(services, filling);

    if (!found.checkpoint && run.attempt === 1) {
      notice.resolve(undefined);
      await Promise.race([sleep(HEAD_START_MS, undefined, { signal: run.signal }), wanted.promise]);
    }

    const { sandbox, close } = await openProxiedSandbox(services, {
      folder,
      git: {
        mirror,
        branch: name ? run.branch : null,
        onRefused: (reason) => onRefused({ rule: "git-proxy", reason }),
        async beforePush() {
          requireRepo(await reloadActor(services, run.requester), mirror.repo.name, "write", run.channelId);
          await run.record();
        },
        onPending: (text) => run.record(warning(text)),
      },
      egress: { threadId: run.threadId, onRefused },
      env: gitVariables(run, authorEmail),
      readOnly: await loadMounts(),
    });
    // Cleanup runs in reverse order, so the last checkpoint is made after everything has stopped writing.
    undo.push(
      () => checkpoints && Promise.all([checkpoints.flush(), storeDelivery()]),
      () => changing,
      close,
    );

    const { head, copy } = await prepareCheckout(services, filling, found);
    checkpoints = name && copy ? new Checkpoints(services, run, name, folder, copy) : undefined;
    if (found.kept?.runId === run.id) checkpoints?.changed();
    await run.record({ type: "workspace", ms: Math.round(performance.now() - began), head });
    return sandbox;
  }

  const workspace: Workspace = {
    mirror,
    refusals,
    sandbox: prepare(),
    skipHeadStart: wanted.resolve,
    notice: notice.promise,
    async change(call, work) {
      refusals.clear();
      const result = work().finally(() => {
        counted = undefined;
        checkpoints?.changed(call);
      });
      changing = result.catch(() => {});
      const done = await result;
      return { ...done, output: [done.output, ...(checkpoints?.takeWarnings() ?? [])].join("\n\n") };
    },
    async undeliveredWork() {
      if (!name || (!changing && run.attempt === 1)) return undefined;
      await sandboxOf({ workspace });
      // A failure to count is reported when the workspace closes.
      const delivery = await count().catch(() => undefined);
      return delivery && hasUndeliveredWork(delivery) ? delivery : undefined;
    },
  };
  const settled = workspace.sandbox.catch(run.abandon).then(() => notice.resolve(undefined));
  run.onClose(async () => {
    await settled;
    // After a restart, earlier attempts may have left work that only the workspace could show.
    if (name && !checkpoints && run.attempt === 1) await storeDelivery().catch(logError("could not store a delivery"));
    for (const step of undo.toReversed()) await Promise.try(step).catch(logError("could not close a workspace"));
  });
  return workspace;
}

export function sandboxOf({ workspace }: { workspace: Workspace | undefined }): Promise<Sandbox> {
  if (!workspace) throw new AppError("forbidden", "This run has no workspace.");
  workspace.skipHeadStart();
  return workspace.sandbox;
}
