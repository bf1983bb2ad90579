import { setImmediate } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { messageOf } from "#core/errors.ts";
import { type CallRef, type ChangeSummary, callKey, type NewEvent, note, publicWarning } from "#core/events.ts";
import { MIB } from "#core/http.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { git } from "#machine/git/git.ts";
import type { ThreadMirror } from "#machine/git/thread-branches.ts";
import { summarizeNames } from "#machine/workspace/checkout.ts";
import type { ServedSubmodule } from "#machine/workspace/folders.ts";
import type { WorkspaceOwner } from "#machine/workspace/owner.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Prisma } from "#platform/db/generated/client.ts";
import { retryOutage } from "#platform/db/retry.ts";
import { lockRun } from "#platform/db/run-row.ts";
import { saveBases } from "./bases.ts";
import { summarizeChange } from "./files.ts";
import { findNewestSnapshot, lastPackedCommit, type SnapshotRow, unsavedCalls } from "./rows.ts";
import { type TakenSnapshot, TooLargeError, takeSnapshot } from "./snapshot.ts";
import { withStore } from "./store.ts";
import { MAX_SUBMODULE_BYTES } from "./submodule-work.ts";
import { MAX_UNTRACKED_BYTES } from "./working-files.ts";

const TIMEOUT_MS = 2 * 60_000;
/** Calls wait for checkpoints, so after a failure that took longer than this, none is tried for four times as long. */
const SLOW_FAILURE_MS = 10_000;

export interface ChangingCall extends CallRef {
  /** Whether the call's own result has a diff, as an edit's does. */
  showsDiff?: boolean;
  /** Whether an earlier call may still be running. The checkpoint then cannot claim to cover all up to this one. */
  overlaps?: boolean;
}

export interface SavedCheckout {
  workspace: string;
  folder: string;
  mirror: ThreadMirror;
  submodules?: ServedSubmodule[];
  /** The id of this node's copy. */
  copy: string;
  /** Where the checkout is in the sandbox, unless it is the main one. */
  root?: string;
}

/** How a run found its checkout: a new clone with nothing else in it, this node's own copy, or made again. */
export type Beginning = { kind: "pristine" | "kept" | "made"; head: string; at: Date };

type NewRow = Prisma.SnapshotCreateManyInput;
type State = Pick<SnapshotRow, "commit" | "head" | "mergeBase">;

async function findMergeBase({ folder, baseHead }: ThreadMirror, head: string): Promise<string | null> {
  if (head === baseHead) return head;
  return git(folder, ["merge-base", head, baseHead]).then(
    (output) => String(output).trim(),
    () => null,
  );
}

async function seqOf(db: DbClient, runId: string, { step, callId }: CallRef): Promise<number | null> {
  const [row] = await db.$queryRaw<{ seq: number }[]>`
    SELECT seq FROM events WHERE "runId" = ${runId} AND type = 'tool_call'
      AND data->>'step' = ${step} AND data->>'callId' = ${callId} ORDER BY seq DESC LIMIT 1`;
  return row?.seq ?? null;
}

/** Adds to a checkout's history after each call that may have changed it, while the model is thinking. */
export class Checkpoints {
  /** Resolves when every checkpoint that is due has been stored or has failed. Never rejects. */
  settled: Promise<void> = Promise.resolve();
  private readonly services: Services;
  private readonly run: WorkspaceOwner;
  private readonly checkout: SavedCheckout;
  /** The run's newest row. */
  private current?: State & Partial<Pick<SnapshotRow, "isLost" | "leftOut">>;
  private lastPacked?: string;
  private afterCall?: string;
  private hasRunCommands = false;
  private isFailing = false;
  private pausedUntil = 0;
  private readonly leftOut = new Set<string>();
  private readonly knownBases = new Set<string>();
  private readonly pendingWarnings: string[] = [];

  constructor(services: Services, run: WorkspaceOwner, checkout: SavedCheckout, beginning: Beginning) {
    this.services = services;
    this.run = run;
    this.checkout = checkout;
    this.enqueue(() => this.begin(beginning));
  }

  /** Call this after a tool call ends, whether or not it succeeded. The next one must wait for `settled`. */
  changed(call?: ChangingCall): void {
    this.hasRunCommands ||= !call?.showsDiff;
    // The call's result is sent first, because the model is waiting for it.
    this.enqueue(() => setImmediate().then(() => this.save(call)));
  }

  /** Saves what background processes wrote after the last call. Never rejects. */
  flush({ stayedIdle }: { stayedIdle: boolean }): Promise<void> {
    // The last call's checkpoint may still be under way, so whether it failed is known only in turn.
    this.enqueue(async () => {
      if ((this.hasRunCommands && !stayedIdle) || this.isFailing) await this.save();
    });
    return this.settled;
  }

  /** Returns the warnings that the model has not been given yet. */
  takeWarnings(): string[] {
    return this.pendingWarnings.splice(0).map((text) => `Warning from Switchboard: ${text}`);
  }

  private enqueue(work: () => Promise<void>): void {
    this.settled = this.settled.then(work).catch((error) => this.warnUnsaved(messageOf(error)));
  }

  private async begin(beginning: Beginning): Promise<void> {
    const { services, run } = this;
    const { db } = services;
    const { workspace, mirror } = this.checkout;
    const isFirst = beginning.kind === "pristine" && run.attempt === 1;
    const [newest, lastPacked, calls] = isFirst
      ? [null, undefined, []]
      : await retryOutage(services, () =>
          Promise.all([
            findNewestSnapshot(db, { workspace, runId: { not: null } }),
            lastPackedCommit(db, workspace),
            unsavedCalls(db, workspace, run, beginning.at),
          ]),
        );
    this.lastPacked = lastPacked;
    if (newest?.runId === run.id) this.current = newest;
    // A call of this run that was cut short has left its changes on this node's disk. Any other's are gone or mixed up.
    const earlier = calls.filter(({ runId }) => runId === newest?.runId);
    const cutShort = this.current && beginning.kind === "kept" ? earlier.pop() : undefined;
    if (newest && earlier.length > 0) {
      const data = earlier.map(({ runId, seq }) => ({ ...this.lostRow(newest), runId, seq }));
      await this.whileOwner((tx) => tx.snapshot.createMany({ data }));
      if (this.current) this.current = { ...this.current, isLost: true };
    }
    if (this.current || beginning.kind !== "pristine") {
      const newestCall = calls.findLast((call) => call.runId === run.id && call !== cutShort);
      this.afterCall = newestCall && callKey(newestCall);
      return this.save(cutShort);
    }
    const { head } = beginning;
    const state = { commit: head, head, mergeBase: await findMergeBase(mirror, head) };
    await this.whileOwner((tx) => tx.snapshot.createMany({ data: { ...this.row(state), before: head, seq: 0 } }));
    this.current = state;
  }

  private row({ commit, head, mergeBase }: State): Omit<NewRow, "before"> {
    const { workspace, mirror } = this.checkout;
    const { threadId, id: runId } = this.run;
    const { repo, branch, base } = mirror;
    return { workspace, threadId, runId, repo: repo.name, branch, base, commit, head, mergeBase };
  }

  private lostRow(state: State): NewRow {
    return { ...this.row(state), before: state.commit, isLost: true };
  }

  /** Writes in a transaction, unless another worker has taken the run. */
  private async whileOwner(write: (tx: DbClient) => Promise<unknown>): Promise<void> {
    const { services, run } = this;
    await retryOutage(services, () =>
      services.db.$transaction(async (tx) => (await lockRun(tx, run.id, run.attempt)) && write(tx), {
        timeout: TIMEOUT_MS,
      }),
    );
  }

  private async take(): Promise<TakenSnapshot> {
    const { folder, mirror, submodules } = this.checkout;
    const began = performance.now();
    if (began < this.pausedUntil && !this.run.signal.aborted) throw new Error("The last one was too slow.");
    const place = { folder, mirror, submodules, signal: AbortSignal.timeout(TIMEOUT_MS) };
    const previous = { base: mirror.base, last: this.lastPacked, before: this.current?.commit };
    try {
      return await takeSnapshot(this.services, place, previous).catch((error) => {
        if (error instanceof TooLargeError) throw error;
        // A background process can delete a file while git reads it.
        return takeSnapshot(this.services, place, previous);
      });
    } catch (error) {
      const tookMs = performance.now() - began;
      if (tookMs > SLOW_FAILURE_MS) this.pausedUntil = performance.now() + 4 * tookMs;
      throw error;
    }
  }

  private async save(call?: ChangingCall): Promise<void> {
    const { run, current } = this;
    const snapshot = await this.take().catch(async (error) => {
      if (!call || !current) throw error;
      await this.whileOwner(async (tx) =>
        tx.snapshot.createMany({ data: { ...this.lostRow(current), seq: await seqOf(tx, run.id, call) } }),
      );
      this.current = { ...current, isLost: true };
      throw error;
    });
    if (call && !call.overlaps) this.afterCall = callKey(call);
    await this.whileOwner((tx) => this.store(tx, snapshot, call));
    const { commit, head, mergeBase, leftOut } = snapshot;
    this.current = { commit, head, mergeBase, leftOut };
    this.lastPacked = commit;
    this.keepBases(snapshot.bases);

    const summary = call && current && (await this.summarize(current.commit, snapshot));
    if (call && summary && (summary.files > 0 || head !== current?.head)) {
      const { step, callId, showsDiff } = call;
      const { root } = this.checkout;
      const diff = showsDiff ? undefined : summary.diff;
      run.record({ type: "files_changed", step, callId, root, ...summary, diff }).catch(() => {});
    }
    await this.warnLeftOut(leftOut);
    if (!this.isFailing) return;
    this.isFailing = false;
    await run.record({ ...note("Checkpoints work again."), topic: "checkpoint" });
  }

  private async summarize(before: string, { commit, summary }: TakenSnapshot): Promise<ChangeSummary | undefined> {
    if (summary !== "in-submodules") return summary;
    const name = { workspace: this.checkout.workspace, repo: this.checkout.mirror.repo.name };
    return withStore(this.services, name, (store) => summarizeChange(store, before, commit)).catch((error) => {
      logError("could not compare the files of submodules")(error);
      return undefined;
    });
  }

  private async store(tx: DbClient, snapshot: TakenSnapshot, call?: ChangingCall): Promise<void> {
    const { run, current, afterCall } = this;
    const { workspace, copy } = this.checkout;
    const { commit, pack, bases, leftOut } = snapshot;
    if (commit !== current?.commit || current.isLost || !isDeepStrictEqual(leftOut, current.leftOut ?? [])) {
      const seq = call ? await seqOf(tx, run.id, call) : current ? null : 0;
      const before = current?.commit ?? commit;
      await tx.snapshot.createMany({ data: { ...this.row(snapshot), seq, before, pack, bases, leftOut } });
    }
    const row = { threadId: run.threadId, runId: run.id, copy, savedAt: new Date() };
    await tx.checkpoint.upsert({
      where: { workspace },
      create: { workspace, ...row, afterCall: afterCall ?? "" },
      update: { ...row, afterCall },
    });
  }

  /** Stores new bases in the background, since a large repo's first takes seconds. Housekeeping retries a failure. */
  private keepBases(bases: readonly string[]): void {
    if (bases.every((base) => this.knownBases.has(base))) return;
    for (const base of bases) this.knownBases.add(base);
    saveBases(this.services, this.checkout.workspace).catch(logError("could not store a checkpoint's base"));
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
        `Checkpoints leave out ${summarizeNames(paths)}, so only this node's disk has them. They hold up to ${MAX_UNTRACKED_BYTES / MIB} MiB of new files and ${MAX_SUBMODULE_BYTES / MIB} MiB of work in each submodule, and no other nested repo or unreadable file.`,
        "Checkpoints leave out some new files, so only this node's disk has them.",
      ),
    );
  }
}
