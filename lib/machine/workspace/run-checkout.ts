import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { WORKSPACE } from "#core/constants.ts";
import type { Delivery } from "#core/delivery.ts";
import { logError } from "#core/log.ts";
import { otherRepoPath } from "#core/paths.ts";
import type { Services } from "#core/services.ts";
import { describeEnvironment, describeOtherEnvironment } from "#machine/environment/describe.ts";
import { type Environment, resolveEnvironment } from "#machine/environment/environment.ts";
import { moveEnvironment } from "#machine/environment/other-repos.ts";
import { loadPlan } from "#machine/environment/plan.ts";
import { HEADS } from "#machine/git/constants.ts";
import { mirrorStoreFor } from "#machine/git/mirror-store.ts";
import type { ThreadMirror } from "#machine/git/thread-branches.ts";
import { type ChangingCall, Checkpoints } from "#machine/history/checkpoints.ts";
import { readLayers } from "#machine/sandbox/root/layers.ts";
import type { Sandbox } from "#machine/sandbox/sandbox.ts";
import { linkAsOtherRepo } from "./checkout.ts";
import { describeParts } from "./complete-checkout.ts";
import { countDelivery, countUntouched, fetchChildrensPushes } from "./delivery.ts";
import { acquireFolder, discardFolder, markUsed, workspaceFolder } from "./folders.ts";
import type { WorkspaceOwner } from "./owner.ts";
import { type CheckoutRequest, type Found, findCopy, prepareCheckout } from "./prepare-checkout.ts";
import { copyAddedFilesUp } from "./setup-layer.ts";

/** A checkout whose folder is locked, and whose files are not ready yet. */
export interface OpenedCheckout {
  request: CheckoutRequest;
  found: Found;
}

/** One repo in a run's workspace, with its checkpoints and the count of what the run has delivered to it. */
export class RunCheckout {
  /** The repo, with the thread's branch and base in it. */
  readonly mirror: ThreadMirror;
  /** The environment as the repo has it on its own, at /workspace. It resolves once its toolchains are installed. */
  readonly usualEnvironment: Promise<Environment>;
  /** The environment in the run's sandbox. */
  readonly environment: Promise<Environment>;
  /** Where the checkout appears in the run's sandbox. */
  readonly path: string;
  /** The name under which the checkout outlives the run. A read-only run's has none. */
  readonly name?: string;
  /** The checkout's own folder on this node. The files are in its `tree`. */
  readonly folder: string;
  /** Set once a writing run's files are ready. */
  checkpoints?: Checkpoints;
  private readonly services: Services;
  private readonly run: WorkspaceOwner;
  private readonly noticed = Promise.withResolvers<string | undefined>();
  /** The notice for the model if the files differ from how earlier turns left them. */
  readonly notice: Promise<string | undefined> = this.noticed.promise;
  private readonly askedAt = new Date();
  /** Whether the files were kept from an earlier run on this node. It is known once the folder is open. */
  wasKept = false;
  private releaseFolder?: () => void;
  /** The latest count, kept until a call may have changed it. */
  private counted?: Promise<Delivery>;
  private pushedWhenCounted?: string;
  private indexChangedAt?: number;

  constructor(services: Services, run: WorkspaceOwner, mirror: ThreadMirror, { isMain }: { isMain: boolean }) {
    this.services = services;
    this.run = run;
    this.mirror = mirror;
    this.path = isMain ? WORKSPACE : otherRepoPath(mirror.repo.name);
    const suffix = isMain ? "" : `+${mirror.repo.name}`;
    this.name = run.preset.identity === "write" ? run.history + suffix : undefined;
    this.folder = workspaceFolder(services.env, this.name ?? run.id + suffix);
    this.usualEnvironment = resolveEnvironment(services, mirror, run);
    this.environment = this.usualEnvironment.then((usual) => (isMain ? usual : moveEnvironment(usual, this.path)));
    // A failure is reported by whatever waits for the environment, which may be much later.
    this.environment.catch(() => {});
  }

  /** Returns the lines of the system prompt about the environment, without waiting for it to be installed. */
  async describeEnvironment(): Promise<string> {
    const { services, path } = this;
    const plan = await loadPlan(this.mirror);
    return path === WORKSPACE
      ? describeEnvironment(services, plan)
      : describeOtherEnvironment(services, plan, path).join(" ");
  }

  /** Returns the lines of the system prompt about submodules and Git LFS. */
  describeParts(): Promise<string[]> {
    return describeParts(this.services, this.run, this.mirror);
  }

  /** Locks the folder, and finds what earlier runs left. A new checkout will start at `ref`, if that is given. */
  async open(ref?: string | null): Promise<OpenedCheckout> {
    const { services, run, mirror, environment, folder, name } = this;
    this.releaseFolder = await acquireFolder(folder, run.signal);
    // A run may have had the folder while a visitor waited for it.
    if (run.isVisitor) await run.record();
    const start = ref ?? mirror.refs.get(`refs/heads/${mirror.branch}`) ?? mirror.baseHead;
    const request = {
      run,
      mirror,
      environment,
      folder,
      root: this.path === WORKSPACE ? undefined : this.path,
      start,
      askedAt: this.askedAt,
      workspace: name,
      onNotice: this.noticed.resolve,
    };
    const found = await findCopy(services, request);
    this.wasKept = found.kept !== undefined;
    // With nothing to restore there can be no notice, so the model need not wait for the files.
    if (!found.checkpoint && run.attempt === 1) request.onNotice(undefined);
    return { request, found };
  }

  /** Creates, updates or restores the files, and returns their HEAD. */
  async prepare({ request, found }: OpenedCheckout): Promise<string> {
    const { services, run, mirror, folder, name } = this;
    const { head, copy, hasAddedFiles } = await prepareCheckout(services, request, found);
    // The model may have left a kept checkout broken, and must still get it back to repair it.
    if (this.path !== WORKSPACE)
      await linkAsOtherRepo(services, { folder, mirror, signal: run.signal }).catch((error) => {
        if (!found.kept) throw error;
      });
    if (!name || !copy || run.isVisitor) return head;
    // Another repo can join in the middle of a run, and needs a checkpoint to say that the earlier calls are covered.
    const isPristine = this.path === WORKSPACE && !found.checkpoint && !hasAddedFiles;
    const kind = found.kept ? "kept" : isPristine ? "pristine" : "made";
    this.checkpoints = new Checkpoints(
      services,
      run,
      { workspace: name, folder, mirror, submodules: copy.submodules, copy: copy.id, root: request.root },
      { kind, head, at: this.askedAt },
    );
    return head;
  }

  /** Call this in the run's sandbox after a command, before its files are saved. Never rejects. */
  async keepAddedFiles(sandbox: Sandbox): Promise<void> {
    const { folder, path, mirror } = this;
    if (!this.checkpoints || !readLayers(folder).setup) return;
    const changedAt = await lstat(join(folder, "tree/.git/index")).then(
      ({ ctimeMs }) => ctimeMs,
      () => undefined,
    );
    if (changedAt === this.indexChangedAt) return;
    this.indexChangedAt = changedAt;
    await copyAddedFilesUp(sandbox, path, mirror.head).catch(() => {});
  }

  /** Call this after a tool call that may have changed files, whether or not it succeeded. */
  changed(call?: ChangingCall): void {
    this.counted = undefined;
    this.checkpoints?.changed(call);
  }

  /** Counts what is pushed, and what exists only in the files. */
  async delivery(): Promise<Delivery> {
    const { services, run, mirror, folder } = this;
    // A command in the background can push between calls.
    const pushed = (await mirrorStoreFor(mirror.folder).open()).get(HEADS + mirror.branch);
    if (pushed !== this.pushedWhenCounted) this.counted = undefined;
    this.pushedWhenCounted = pushed;
    this.counted ??= fetchChildrensPushes(services, run.id, mirror).then(() =>
      this.checkpoints
        ? countDelivery(services, { mirror, folder })
        : countUntouched(services, { mirror, history: run.history }),
    );
    return this.counted;
  }

  /** Unlocks the folder. A read-only run's is deleted. */
  async close(): Promise<void> {
    const { services, name, folder, releaseFolder } = this;
    // The run may have ended while another still held the folder.
    if (!releaseFolder) return;
    await Promise.try(() => (name ? markUsed(folder) : discardFolder(services.env, folder))).catch(
      logError("could not close a workspace"),
    );
    releaseFolder();
  }
}
