import { setTimeout as sleep } from "node:timers/promises";
import { type Delivery, hasUndeliveredWork } from "#core/delivery.ts";
import { AppError } from "#core/errors.ts";
import { warning } from "#core/events.ts";
import { toAppError } from "#core/http.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import type { ToolResult } from "#core/tool.ts";
import type { SandboxRefusal } from "#machine/egress/policy.ts";
import { RunningEnvironment } from "#machine/environment/running.ts";
import type { ThreadMirror } from "#machine/git/thread-branches.ts";
import type { ChangingCall } from "#machine/history/checkpoints.ts";
import type { Sandbox } from "#machine/sandbox/sandbox.ts";
import { retryOutage } from "#platform/db/retry.ts";
import { otherMirrorPath } from "./checkout.ts";
import { gitAccessOf } from "./git-access.ts";
import { gitVariables } from "./git-settings.ts";
import type { WorkspaceOwner } from "./owner.ts";
import { openProxiedSandbox, type ProxiedSandbox } from "./proxied-sandbox.ts";
import { RunCheckout } from "./run-checkout.ts";
import { applySetup } from "./setup.ts";
import { hasLostLayers } from "./setup-layer.ts";

export type { SandboxRefusal };

const MAX_REFUSALS_PER_CALL = 10;
/**
 * The checkout would compete with the first model call for processors, so it waits for that call to go out, but no
 * longer than this.
 */
const HEAD_START_MS = 300;

export interface CheckoutStart {
  /** The commit for a new checkout. By default it is the thread's branch, or else its base. */
  ref: string | null;
  /** The address by which the repo's host knows the requester. */
  authorEmail?: string;
}

interface WorkspaceOptions {
  mirror: ThreadMirror;
  /** The thread's other repos. */
  others?: readonly ThreadMirror[];
  start: CheckoutStart;
  /** Returns more host folders for the sandbox to read, keyed by where they appear inside. */
  loadMounts(): Promise<Record<string, string>>;
}

/**
 * A run's checkouts and the sandbox in which its tools use them. A writing run gets the workspace of its history, so a
 * thread's turns share one and a child run has its own. A read-only run gets a disposable copy.
 */
export class Workspace {
  /** The checkout of the run's own repo, in which commands start. */
  readonly main: RunCheckout;
  /** One checkout for each repo, the main one first. `add` extends it. */
  checkouts: readonly RunCheckout[];
  /** Resolves once the files are ready. They are prepared while the first model call is in flight. */
  sandbox: Promise<Sandbox>;
  /** The notice for the model if the workspace differs from how earlier turns left it. Never rejects. */
  readonly notice: Promise<string | undefined>;
  /** Asked when the attempt ends. If it returns `until`, the sandbox and its folders stay open until that resolves. */
  keepOpen?: () => Promise<{ until: Promise<void> } | undefined>;
  private readonly closing = Promise.withResolvers<void>();
  /** Resolves once the sandbox has stopped and its folders are free. */
  readonly closed: Promise<void> = this.closing.promise;

  private readonly services: Services;
  private readonly run: WorkspaceOwner;
  private readonly options: WorkspaceOptions;
  private readonly headStart = Promise.withResolvers<void>();
  private proxied?: ProxiedSandbox;
  private readonly running: RunningEnvironment;
  /** Resolves when every call that may change files has ended. */
  private lastChange?: Promise<unknown>;
  private openChanges = 0;
  /** Tells whether nothing has run in the sandbox since the last such call ended. */
  private hasStayedIdle?: () => boolean;
  private readonly refusalWatchers = new Set<(refusal: SandboxRefusal) => void>();

  /** Starts to prepare the workspace. It closes when the run's attempt does. */
  constructor(services: Services, run: WorkspaceOwner, options: WorkspaceOptions) {
    if (services.sandboxProblem) throw new AppError("setup", services.sandboxProblem);
    this.services = services;
    this.run = run;
    this.options = options;
    this.running = new RunningEnvironment(run);
    this.main = new RunCheckout(services, run, options.mirror, { isMain: true });
    const others = (options.others ?? []).map((mirror) => new RunCheckout(services, run, mirror, { isMain: false }));
    this.checkouts = [this.main, ...others];

    this.sandbox = this.prepare();
    const settled = this.sandbox.catch(run.abandon).then(() => undefined);
    const notices = this.checkouts.map(async (checkout) => {
      const notice = await Promise.race([checkout.notice, settled]);
      return notice && others.length > 0 ? `In ${checkout.path}: ${notice}` : notice;
    });
    this.notice = Promise.all(notices).then((all) => all.filter(Boolean).join("\n\n") || undefined);
    run.onClose(() => this.sandbox.catch(() => {}).then(() => this.close()));
  }

  /** The main repo's mirror, from which the run's rules and skills are read. */
  get mirror(): ThreadMirror {
    return this.main.mirror;
  }

  /** Returns the checkout of the repo with this name, or the main one if no repo is named. */
  checkoutOf(repo?: string): RunCheckout {
    const found = repo === undefined ? this.main : this.checkouts.find(({ mirror }) => mirror.repo.name === repo);
    if (found) return found;
    const names = this.checkouts.map(({ mirror }) => mirror.repo.name).join(", ");
    throw new AppError("not_found", `This run has no checkout of ${repo}. It has: ${names}.`);
  }

  /** Checks out another repo. The sandbox starts again to mount it, which ends its background processes. */
  async add(mirror: ThreadMirror): Promise<RunCheckout> {
    const { services, run } = this;
    const checkout = new RunCheckout(services, run, mirror, { isMain: false });
    this.skipHeadStart();
    const before = this.sandbox;
    const prepared = before.then(async () => checkout.prepare(await checkout.open()));
    // If the checkout cannot be made, the run goes on with the sandbox that it had.
    this.sandbox = prepared.then(
      async () => {
        this.checkouts = [...this.checkouts, checkout];
        this.hasStayedIdle = undefined;
        await this.proxied?.close();
        this.proxied = await this.openSandbox();
        await this.startEnvironments(this.proxied.sandbox, [checkout]);
        return this.proxied.sandbox;
      },
      () => checkout.close().then(() => before),
    );
    await Promise.all([this.sandbox.catch(run.abandon), prepared]);
    return checkout;
  }

  /** Returns the sandbox once the repo's services are up in it. */
  async servedSandbox(): Promise<Sandbox> {
    const sandbox = await sandboxOf({ workspace: this });
    await this.running.serve(sandbox);
    return sandbox;
  }

  /** Ends the first model call's head start, once that call is out or a caller is waiting for the sandbox. */
  skipHeadStart(): void {
    this.headStart.resolve();
  }

  /** Runs a command or an edit, and saves the files afterwards unless it only reads. New warnings go in its output. */
  async change(call: ChangingCall & { onlyReads?: boolean }, work: () => Promise<ToolResult>): Promise<ToolResult> {
    const served = sandboxOf({ workspace: this }).then((sandbox) => this.running.serve(sandbox));
    const result = await (call.onlyReads ? served.then(work) : served.then(() => this.saveAfter(call, work)));
    const warnings = this.checkouts.flatMap(({ checkpoints }) => checkpoints?.takeWarnings() ?? []);
    return { ...result, output: [result.output, ...warnings, ...this.running.takeNotices()].join("\n\n") };
  }

  private async saveAfter(call: ChangingCall, work: () => Promise<ToolResult>): Promise<ToolResult> {
    // The files must be saved as the last call left them. That has usually happened while the model was thinking.
    await Promise.all(this.checkouts.map(({ checkpoints }) => checkpoints?.settled));
    this.run.signal.throwIfAborted();
    this.openChanges++;
    const working = work().finally(async () => {
      const sandbox = this.proxied?.sandbox;
      if (sandbox && !call.showsDiff) for (const checkout of this.checkouts) await checkout.keepAddedFiles(sandbox);
      const overlaps = --this.openChanges > 0;
      this.hasStayedIdle = overlaps ? undefined : this.proxied?.sandbox.watchIdleness();
      for (const checkout of this.checkouts) checkout.changed({ ...call, overlaps });
    });
    this.lastChange = Promise.allSettled([this.lastChange, working]).then(() => {});
    return working;
  }

  /**
   * Reports what the sandbox is refused, until the returned function is called. Each reason is reported once, because
   * package managers retry. The proxies cannot tell commands apart, so every running command hears of a refusal.
   */
  watchRefusals(listener: (refusal: SandboxRefusal) => void): () => void {
    const reasons = new Set<string>();
    function watcher(refusal: SandboxRefusal): void {
      if (reasons.has(refusal.reason) || reasons.size >= MAX_REFUSALS_PER_CALL) return;
      reasons.add(refusal.reason);
      listener(refusal);
    }
    this.refusalWatchers.add(watcher);
    return () => this.refusalWatchers.delete(watcher);
  }

  /** Returns the counts of each checkout that holds work that is not pushed, if this run may have changed files. */
  async undeliveredWork(): Promise<Delivery[]> {
    if (!this.main.name || (!this.lastChange && this.run.attempt === 1)) return [];
    await sandboxOf({ workspace: this });
    // A failure to count is reported when the workspace closes.
    return (await this.deliveries().catch(() => [])).filter(hasUndeliveredWork);
  }

  private async prepare(): Promise<Sandbox> {
    const { run, main, options } = this;
    const began = performance.now();
    const opened = await main.open(options.start.ref);
    if (!opened.found.checkpoint && run.attempt === 1)
      await Promise.race([sleep(HEAD_START_MS, undefined, { signal: run.signal }), this.headStart.promise]);

    for (const other of this.checkouts.slice(1)) await other.prepare(await other.open());
    for (const { folder, mirror, environment } of this.checkouts)
      if (hasLostLayers(this.services, folder))
        await applySetup(this.services, { run, mirror, folder, environment: await environment });
    this.proxied = await this.openSandbox();
    const head = await main.prepare(opened);
    await this.startEnvironments(this.proxied.sandbox, this.checkouts);
    await run.record({ type: "workspace", ms: Math.round(performance.now() - began), head });
    return this.proxied.sandbox;
  }

  private async startEnvironments(sandbox: Sandbox, checkouts: readonly RunCheckout[]): Promise<void> {
    for (const { environment, wasKept } of checkouts)
      await this.running.add(sandbox, await environment, { isNew: !wasKept });
    await this.running.serve(sandbox);
  }

  private async openSandbox(): Promise<ProxiedSandbox> {
    const { services, run, main, options } = this;
    const onRefused = (refusal: SandboxRefusal): void => this.reportRefusal(refusal);
    const others = this.checkouts.slice(1);
    const otherRemotes = others.map(({ mirror }) => gitAccessOf(services, run, mirror, onRefused));
    return openProxiedSandbox(services, {
      folder: main.folder,
      environment: await main.environment,
      git: gitAccessOf(services, run, main.mirror, onRefused),
      otherRemotes: () => otherRemotes,
      egress: { threadId: run.threadId, onRefused },
      env: gitVariables(run, options.start.authorEmail),
      readOnly: {
        ...(await options.loadMounts()),
        ...Object.fromEntries(others.map(({ mirror }) => [otherMirrorPath(mirror), mirror.folder])),
      },
      others: await Promise.all(
        others.map(async ({ folder, environment }) => ({ folder, environment: await environment })),
      ),
    });
  }

  private reportRefusal(refusal: SandboxRefusal): void {
    for (const watcher of this.refusalWatchers) watcher(refusal);
  }

  private deliveries(): Promise<Delivery[]> {
    return Promise.all(this.checkouts.map((checkout) => checkout.delivery()));
  }

  private async storeDeliveries(): Promise<void> {
    const { services, run } = this;
    // After a restart, earlier attempts may have left work that only the files could show.
    if (!this.main.name || run.isVisitor || (!this.main.checkpoints && run.attempt > 1)) return;
    const deliveries = await this.deliveries().catch((error) => run.record(warning(toAppError(error).message)));
    const where = { id: run.id, attempt: run.attempt };
    if (deliveries) await retryOutage(services, () => services.db.run.updateMany({ where, data: { deliveries } }));
  }

  private async close(): Promise<void> {
    await this.running.recordLogs().catch(logError("could not record a service's log"));
    const stop = async (): Promise<void> => this.proxied?.close().catch(logError("could not close a workspace"));
    const kept = await this.keepOpen?.();
    // The last checkpoint is made after everything has stopped writing, unless a preview needs it to go on.
    if (!kept) await stop();
    await this.lastChange;
    const stayedIdle = this.hasStayedIdle?.() ?? false;
    await Promise.all([
      ...this.checkouts.map(({ checkpoints }) => checkpoints?.flush({ stayedIdle })),
      this.storeDeliveries().catch(logError("could not store a delivery")),
    ]);
    const unlock = (): Promise<void> =>
      Promise.all(this.checkouts.map((checkout) => checkout.close())).then(() => this.closing.resolve());
    if (kept) kept.until.then(stop).then(unlock);
    else await unlock();
  }
}

export function sandboxOf({ workspace }: { workspace: Workspace | undefined }): Promise<Sandbox> {
  if (!workspace) throw new AppError("forbidden", "This run has no workspace.");
  workspace.skipHeadStart();
  return workspace.sandbox;
}
