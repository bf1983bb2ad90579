import { setTimeout as sleep } from "node:timers/promises";
import { type Delivery, hasUndeliveredWork } from "#core/delivery.ts";
import { AppError } from "#core/errors.ts";
import { type CallRef, note, warning } from "#core/events.ts";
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
import { acquireFolder, discardFolder, markUsed, workspaceFolder } from "./folders.ts";
import { gitVariables } from "./git-settings.ts";
import type { WorkspaceOwner } from "./owner.ts";
import { findCopy } from "./prepare-checkout.ts";
import { openProxiedSandbox, type ProxiedSandbox } from "./proxied-sandbox.ts";
import { RunCheckout } from "./run-checkout.ts";

export type { SandboxRefusal };

const MAX_REFUSALS_PER_CALL = 10;
/**
 * Starting a process stalls the server for a few milliseconds, so the checkout waits this long for the first model call
 * to go out.
 */
const HEAD_START_MS = 60;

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
 * A run's checkouts and the sandbox in which its tools use them. A writing run gets the workspace of its history, so a
 * thread's turns share one and a child run has its own. A read-only run gets a disposable copy.
 */
export class Workspace {
  /** The checkout of the run's own repo, in which commands start. */
  readonly main: RunCheckout;
  /** One checkout for each repo, the main one first. */
  readonly checkouts: readonly RunCheckout[];
  /** Resolves once the files are ready. They are prepared while the first model call is in flight. */
  readonly sandbox: Promise<Sandbox>;
  /** The notice for the model if the workspace differs from how earlier turns left it. Never rejects. */
  readonly notice: Promise<string | undefined>;

  private readonly services: Services;
  private readonly run: WorkspaceOwner;
  /** The name under which the workspace outlives the run. A read-only run has none. */
  private readonly name?: string;
  private readonly folder: string;
  private readonly headStart = Promise.withResolvers<void>();
  private releaseFolder?: () => void;
  private proxied?: ProxiedSandbox;
  /** Resolves when every call that may change files has ended. */
  private lastChange?: Promise<unknown>;
  private openChanges = 0;
  private readonly refusalWatchers = new Set<(refusal: SandboxRefusal) => void>();

  /** Starts to prepare the workspace. It closes when the run's attempt does. */
  constructor(services: Services, run: WorkspaceOwner, options: WorkspaceOptions) {
    if (services.sandboxProblem) throw new AppError("setup", services.sandboxProblem);
    this.services = services;
    this.run = run;
    this.name = run.preset.identity === "write" ? run.history : undefined;
    this.folder = workspaceFolder(services.env, this.name ?? run.id);
    this.main = new RunCheckout(services, run, options.mirror, this.folder);
    this.checkouts = [this.main];

    const notice = Promise.withResolvers<string | undefined>();
    this.notice = notice.promise;
    this.sandbox = this.prepare(options, notice.resolve);
    const settled = this.sandbox.catch(run.abandon).then(() => notice.resolve(undefined));
    run.onClose(() => settled.then(() => this.close()));
  }

  /** The main repo's mirror, from which the run's rules and skills are read. */
  get mirror(): ThreadMirror {
    return this.main.mirror;
  }

  /** Ends the first model call's head start, for a caller that is waiting for the sandbox. */
  skipHeadStart(): void {
    this.headStart.resolve();
  }

  /** Runs a call that may change files, and schedules a checkpoint. New checkpoint warnings are added to its output. */
  async change(call: CallRef, work: () => Promise<ToolResult>): Promise<ToolResult> {
    this.openChanges++;
    const working = work().finally(() => {
      // A checkpoint covers the calls up to the one that it names, so it names none while an earlier one may be running.
      const covered = --this.openChanges === 0 ? call : undefined;
      for (const checkout of this.checkouts) checkout.changed(covered);
    });
    this.lastChange = Promise.allSettled([this.lastChange, working]).then(() => {});
    const result = await working;
    const warnings = this.checkouts.flatMap(({ checkpoints }) => checkpoints?.takeWarnings() ?? []);
    return { ...result, output: [result.output, ...warnings].join("\n\n") };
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

  /** Returns the counts if this run may have changed files, and a checkout holds work that is not pushed. */
  async undeliveredWork(): Promise<Delivery | undefined> {
    if (!this.name || (!this.lastChange && this.run.attempt === 1)) return undefined;
    await sandboxOf({ workspace: this });
    // A failure to count is reported when the workspace closes.
    return (await this.deliveries().catch(() => [])).find(hasUndeliveredWork);
  }

  private async prepare(options: WorkspaceOptions, onNotice: (notice?: string) => void): Promise<Sandbox> {
    const { services, run, name, folder, main } = this;
    const { mirror, environment } = main;
    const began = performance.now();
    this.releaseFolder = await acquireFolder(folder, run.signal);
    const start = options.start.ref ?? mirror.refs.get(`refs/heads/${run.branch}`) ?? mirror.baseHead;
    const request = { run, mirror, environment, folder, start, workspace: name, onNotice };
    const found = await findCopy(services, request);

    // With nothing to restore there can be no notice, so the model need not wait for the files.
    if (!found.checkpoint && run.attempt === 1) {
      onNotice();
      await Promise.race([sleep(HEAD_START_MS, undefined, { signal: run.signal }), this.headStart.promise]);
    }

    this.proxied = await this.openSandbox(options);
    const head = await main.prepare(request, found);
    await run.record({ type: "workspace", ms: Math.round(performance.now() - began), head });
    return this.proxied.sandbox;
  }

  private async openSandbox({ start, loadMounts }: WorkspaceOptions): Promise<ProxiedSandbox> {
    const { services, run, name, folder } = this;
    const { mirror, environment } = this.main;
    const topic = `push:${mirror.repo.name}` as const;
    let isPending = false;
    return openProxiedSandbox(services, {
      folder,
      environment,
      git: {
        mirror,
        branch: name ? run.branch : null,
        onRefused: (reason) => this.reportRefusal({ rule: "git-proxy", reason }),
        async beforePush() {
          requireRepo(await reloadActor(services, run.requester), mirror.repo.name, "write", run.channelId);
          await run.record();
        },
        async onLocalPush(text) {
          if (text) await run.record({ ...warning(text), topic });
          else if (isPending) await run.record({ ...note(`The pending commits are now on ${run.branch}.`), topic });
          isPending = text !== undefined;
        },
      },
      egress: { threadId: run.threadId, onRefused: (refusal) => this.reportRefusal(refusal) },
      env: gitVariables(run, start.authorEmail),
      readOnly: await loadMounts(),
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
    if (!this.name || (!this.main.checkpoints && run.attempt > 1)) return;
    const deliveries = await this.deliveries().catch((error) => run.record(warning(toAppError(error).message)));
    const where = { id: run.id, attempt: run.attempt };
    if (deliveries) await retryOutage(services, () => services.db.run.updateMany({ where, data: { deliveries } }));
  }

  private async close(): Promise<void> {
    const { services, name, folder, releaseFolder } = this;
    const logFailure = logError("could not close a workspace");
    // The last checkpoint is made after everything has stopped writing.
    await this.proxied?.close().catch(logFailure);
    await this.lastChange;
    await Promise.all([
      ...this.checkouts.map(({ checkpoints }) => checkpoints?.flush()),
      this.storeDeliveries().catch(logError("could not store a delivery")),
    ]);
    // The run may have ended while another still held the folder.
    if (!releaseFolder) return;
    await Promise.try(() => (name ? markUsed(folder) : discardFolder(services.env, folder))).catch(logFailure);
    releaseFolder();
  }
}

export function sandboxOf({ workspace }: { workspace: Workspace | undefined }): Promise<Sandbox> {
  if (!workspace) throw new AppError("forbidden", "This run has no workspace.");
  workspace.skipHeadStart();
  return workspace.sandbox;
}
