import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "#core/errors.ts";
import { type CallRef, callKey, type NewEvent, note, publicWarning } from "#core/events.ts";
import { MIB } from "#core/http.ts";
import { toStorableText } from "#core/input.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { retryOutage } from "#platform/db/retry.ts";
import { lockRun } from "#platform/db/run-row.ts";
import { mask } from "#platform/record/mask.ts";
import { runTopic } from "#platform/record/topics.ts";
import { basesOf, listBases, saveBases } from "./bases.ts";
import { summarizeNames } from "./checkout.ts";
import type { WorkspaceCopy } from "./folders.ts";
import type { WorkspaceOwner } from "./owner.ts";
import { MAX_BUNDLE_BYTES, MAX_UNTRACKED_BYTES, type Snapshot, takeSnapshot } from "./snapshot.ts";

const DELAY_MS = 1000;
/** The next checkpoint waits this many times as long as the last one took, so they use at most a fifth of the time. */
const PAUSE_FACTOR = 4;
const MAX_RETRY_MS = 60_000;
const TIMEOUT_MS = 2 * 60_000;

/** A slow checkpoint delays the next one by no more than this. */
const MAX_TURN_MS = 1000;
let turns: Promise<unknown> = Promise.resolve();

/**
 * Runs a node's checkpoints one at a time, with pauses. With hundreds of live runs they would otherwise use every core.
 */
function inTurn(save: () => Promise<void>): Promise<void> {
  const saved = Promise.withResolvers<void>();
  turns = turns.then(async () => {
    const began = performance.now();
    saved.resolve(save());
    await Promise.race([saved.promise, sleep(MAX_TURN_MS)]);
    await sleep(Math.min(MAX_TURN_MS, (performance.now() - began) * PAUSE_FACTOR));
  });
  return saved.promise;
}

/** Saves a writing run's workspace in the background, soon after each tool call that may have changed it. */
export class Checkpoints {
  private readonly services: Services;
  private readonly run: WorkspaceOwner;
  private readonly workspace: string;
  private readonly folder: string;
  private readonly copy: WorkspaceCopy;
  private afterCall = "";
  private stale = false;
  private lastCommit?: string;
  private lastBases?: string;
  private savedBases?: string[];
  /** The number of consecutive failures. */
  private failures = 0;
  private isFailing = false;
  private readonly leftOut = new Set<string>();
  private readonly pendingWarnings: string[] = [];
  private delayMs = DELAY_MS;
  private timer?: NodeJS.Timeout;
  private saving = Promise.resolve();

  constructor(services: Services, run: WorkspaceOwner, workspace: string, folder: string, copy: WorkspaceCopy) {
    this.services = services;
    this.run = run;
    this.workspace = workspace;
    this.folder = folder;
    this.copy = copy;
  }

  /** Schedules a checkpoint. Call this after a tool call ends, whether or not it succeeded. */
  changed(call?: CallRef): void {
    if (call) this.afterCall = callKey(call);
    this.stale = true;
    if (this.run.signal.aborted) return;
    this.timer ??= setTimeout(async () => {
      await inTurn(() => (this.run.signal.aborted ? Promise.resolve() : this.flush()));
      this.timer = undefined;
      if (this.stale) this.changed();
    }, this.delayMs);
  }

  /** Saves now. Never rejects: after a failure the work is still on this node's disk, and the run gets a warning. */
  flush(): Promise<void> {
    clearTimeout(this.timer);
    this.saving = this.saving.then(() => this.save().catch((error) => this.failed(error)));
    return this.saving;
  }

  /** Returns the warnings that the model has not been given yet. */
  takeWarnings(): string[] {
    return this.pendingWarnings.splice(0).map((text) => `Warning from Switchboard: ${text}`);
  }

  private async warn(warning: NewEvent<"note">): Promise<void> {
    this.pendingWarnings.push(warning.text);
    await this.run.record(warning).catch(() => {});
  }

  private async warnUnsaved(reason: string): Promise<void> {
    if (this.isFailing) return;
    this.isFailing = true;
    const text =
      "A checkpoint failed, so the newest work is only on this node's disk until it is pushed or a later checkpoint succeeds.";
    await this.warn({ ...publicWarning(`${text} ${reason}`, text), topic: "checkpoint" });
  }

  private async warnLeftOut(leftOut: readonly string[]): Promise<void> {
    const paths = leftOut.filter((path) => !this.leftOut.has(path));
    for (const path of paths) this.leftOut.add(path);
    if (paths.length === 0) return;
    await this.warn(
      publicWarning(
        `Checkpoints leave out ${summarizeNames(paths)}, so only this node's disk has them. They hold up to ${MAX_UNTRACKED_BYTES / MIB} MiB of new files, and no nested repo or unreadable file.`,
        "Checkpoints leave out some new files, so only this node's disk has them.",
      ),
    );
  }

  private async failed(error: unknown): Promise<void> {
    this.stale = true;
    this.delayMs = Math.min(MAX_RETRY_MS, this.delayMs * 2);
    // A running command can delete a file while git reads it, so a single failure in a live run is not reported.
    if (++this.failures > 1 || this.run.signal.aborted) await this.warnUnsaved(messageOf(error));
  }

  private async save(): Promise<void> {
    if (!this.stale) return;
    this.stale = false;
    const { services, run, workspace, folder, copy, afterCall } = this;
    this.savedBases ??= (await retryOutage(services, () => listBases(services, workspace)))[0]?.saved ?? [];
    const began = performance.now();
    const place = {
      folder,
      mirror: copy.mirror,
      background: !run.signal.aborted,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    };
    const snapshot = await takeSnapshot(services, place, copy.base, this.savedBases, this.lastCommit);
    const tookMs = performance.now() - began;
    await retryOutage(services, () => this.store(snapshot, afterCall));
    this.delayMs = Math.max(DELAY_MS, tookMs * PAUSE_FACTOR);
    this.failures = 0;
    services.bus.publish(runTopic(run.id));

    if (snapshot && !snapshot.bundle)
      return this.warnUnsaved(`It is larger than a checkpoint's ${MAX_BUNDLE_BYTES / MIB} MiB.`);
    if (snapshot?.bundle) {
      this.lastCommit = snapshot.commit;
      this.keepBases(snapshot.bundle);
      await this.warnLeftOut(snapshot.leftOut);
    }
    if (!this.isFailing) return;
    this.isFailing = false;
    await run.record({ ...note("Checkpoints work again."), topic: "checkpoint" });
  }

  /**
   * Stores the bases in the background, since a large repo's first takes seconds. Housekeeping retries after a failure.
   */
  private keepBases(bundle: Uint8Array): void {
    const bases = basesOf(bundle).join();
    if (bases === this.lastBases) return;
    this.lastBases = bases;
    saveBases(this.services, this.workspace).catch(logError("could not store a checkpoint's base"));
  }

  private store(snapshot: Snapshot | undefined, afterCall: string): Promise<void> {
    const { run, workspace, copy } = this;
    const runId = run.id;
    return this.services.db.$transaction(
      async (tx) => {
        if (!(await lockRun(tx, runId, run.attempt))) return;
        const when = { afterCall, savedAt: new Date() };
        if (!snapshot) return void (await tx.checkpoint.updateMany({ where: { workspace }, data: when }));

        const { commit, bundle, leftOut, truncated } = snapshot;
        const diff = { diff: mask(toStorableText(snapshot.diff)), truncated };
        await tx.runDiff.upsert({
          where: { runId },
          create: { runId, ...diff },
          update: diff,
          select: { runId: true },
        });
        if (!bundle) return;
        const row = { threadId: run.threadId, runId, copy: copy.id, base: copy.base, commit, bundle, leftOut, ...when };
        await tx.checkpoint.upsert({
          where: { workspace },
          create: { workspace, ...row },
          update: row,
          select: { runId: true },
        });
      },
      { timeout: TIMEOUT_MS },
    );
  }
}
