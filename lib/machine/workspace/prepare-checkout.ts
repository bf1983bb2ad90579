import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { note, publicWarning, warning } from "#core/events.ts";
import { newId } from "#core/ids.ts";
import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import type { Environment } from "#machine/environment/environment.ts";
import { describeExcludedWork } from "#machine/git/excluded-work.ts";
import { git } from "#machine/git/git.ts";
import { submodulesOf } from "#machine/git/submodules.ts";
import type { ThreadMirror } from "#machine/git/thread-branches.ts";
import { describeUnsavedWork, repairCheckout, restoreCheckpoint } from "#machine/history/restore.ts";
import { makeFolders } from "#machine/sandbox/layout.ts";
import type { Checkpoint } from "#platform/db/generated/client.ts";
import { type CheckoutLocation, cloneCheckout, runInCheckout, updateCheckout } from "./checkout.ts";
import { applyStartingWork, completeCheckout } from "./complete-checkout.ts";
import { discardFolder, readCopy, type WorkspaceCopy, writeCopy } from "./folders.ts";
import type { WorkspaceOwner } from "./owner.ts";
import { applySetup } from "./setup.ts";
import { keepSpares, takeSpare } from "./spares.ts";

export interface CheckoutRequest {
  run: WorkspaceOwner;
  mirror: ThreadMirror;
  /** Resolves once its toolchains are installed, which happens while the files are checked out. */
  environment: Promise<Environment>;
  folder: string;
  /** Where the checkout is in the sandbox, unless it is the main one. */
  root?: string;
  /** The commit that a new checkout starts at. */
  start: string;
  /** The name of a writing run's workspace, which outlives the run. A read-only run has none. */
  workspace?: string;
  /** When the run asked for the checkout. Calls made since then are waiting for it. */
  askedAt: Date;
  /** Called with the notice for the model, if any, as soon as it is known. */
  onNotice(notice?: string): void;
}

/** What earlier runs left: this node's copy if it is still usable, and the checkpoint in the database. */
export interface Found {
  kept?: WorkspaceCopy;
  checkpoint?: Pick<Checkpoint, "copy" | "runId">;
}

/**
 * Whether a copy is still usable. A repo's URL may change, and its mirror with it. If it is still the same repo, the
 * copy takes its own copy of the history it borrowed, since the new mirror may lack some branches.
 */
async function canReuse(
  services: Services,
  { run, folder, mirror }: CheckoutRequest,
  copy: WorkspaceCopy,
): Promise<boolean> {
  if (copy.mirror.folder === mirror.folder) return true;
  const place = { folder, mirror: copy.mirror, signal: run.signal };
  try {
    await git(mirror.folder, ["cat-file", "-e", copy.mirror.head]);
  } catch {
    return false;
  }
  // If this fails, the copy may lack a side branch's history, which is better than losing all of its files.
  await runInCheckout(services, place, { name: "Keeping the checkout", script: "git repack -a -d --quiet" }).catch(
    logError("could not copy a checkout's history from its old mirror"),
  );
  return true;
}

/** Prepares the folder. This node's copy is kept unless another copy has made a checkpoint since. */
export async function findCopy(services: Services, request: CheckoutRequest): Promise<Found> {
  const { db, env } = services;
  const { folder, workspace, mirror } = request;
  const select = { copy: true, runId: true };
  const checkpoint = (workspace && (await db.checkpoint.findUnique({ where: { workspace }, select }))) || undefined;
  const copy = readCopy(folder);
  const isCurrent = copy && (checkpoint?.copy ?? copy.id) === copy.id && existsSync(join(folder, "tree"));
  const kept = isCurrent && (await canReuse(services, request, copy)) ? copy : undefined;
  if (!kept) discardFolder(env, folder);
  makeFolders(folder);
  if (!kept) takeSpare(mirror, folder);
  return { kept, checkpoint };
}

interface Prepared {
  head: string;
  /** Whether a new checkout's own folder got more than its commit: uncommitted changes, or copies of the setup's files. */
  hasAddedFiles?: boolean;
}

async function reuse(
  services: Services,
  request: CheckoutRequest,
  place: CheckoutLocation,
  kept: WorkspaceCopy,
  { checkpoint }: Found,
): Promise<Prepared> {
  const { run, mirror, workspace, onNotice } = request;
  onNotice();
  if (workspace && checkpoint)
    await repairCheckout(services, place, workspace).catch(logError("could not restore a checkout's history"));
  const resumes = kept.runId === run.id;
  return { head: await updateCheckout(services, place, mirror.branch, resumes ? "never" : "if-moved") };
}

async function create(
  services: Services,
  request: CheckoutRequest,
  place: CheckoutLocation,
  { checkpoint }: Found,
): Promise<Prepared> {
  const { run, mirror, workspace, onNotice } = request;
  const mayHaveWorked = workspace && !checkpoint && run.attempt > 1;
  let notice = mayHaveWorked ? await describeUnsavedWork(services, run, request.askedAt) : undefined;
  let mayHaveLostWork = notice !== undefined;
  if (!checkpoint) onNotice(notice);

  let head = await cloneCheckout(services, { ...place, mirror }, workspace ? mirror.branch : null, request.start);
  keepSpares(services, mirror, request.folder);
  if (workspace && checkpoint) {
    const outcome = await restoreCheckpoint(services, place, {
      workspace,
      history: run.history,
      until: request.askedAt,
      branch: mirror.branch,
      loadSubmodules: () => submodulesOf(services, run, mirror),
    });
    const resumes = outcome.restored && checkpoint.runId === run.id;
    head = await updateCheckout(services, place, mirror.branch, resumes ? "never" : "always");
    ({ notice, mayHaveLostWork } = outcome);
    onNotice(notice);
  }
  const isAtBase = !checkpoint && request.start === mirror.baseHead;
  const workStart = checkpoint ? undefined : await applyStartingWork(services, request);
  const left = isAbsolute(mirror.repo.name) && isAtBase && !workStart && (await describeExcludedWork(mirror));
  if (notice) await run.record(note(request.root ? `In ${request.root}: ${notice}` : notice));
  // The notice quotes earlier commands, which those who read the reply may not be allowed to see.
  if (mayHaveLostWork)
    await run.record(
      publicWarning("The workspace was made anew, and some unpushed work may be lost. The run's page says which."),
    );
  if (left) await run.record(warning(left));
  const hasSetupFiles = await applySetup(services, { ...request, environment: await request.environment });
  return { head: workStart ?? head, hasAddedFiles: hasSetupFiles || workStart !== undefined };
}

/** Creates the checkout, or updates a kept one. Returns its HEAD and, for a writing run, the copy's metadata. */
export async function prepareCheckout(
  services: Services,
  request: CheckoutRequest,
  found: Found,
): Promise<Prepared & { copy?: WorkspaceCopy }> {
  const { run, mirror, folder, workspace } = request;
  const { kept, checkpoint } = found;
  const place = { folder, mirror, signal: run.signal };
  const prepared = await (kept
    ? reuse(services, request, place, kept, found)
    : create(services, request, place, found));
  const gaps = await completeCheckout(services, request, request.start).catch((error) => {
    // The model may have left a kept checkout broken, and must still get it back to repair it.
    if (kept) return [];
    throw error;
  });
  for (const text of gaps) await run.record(publicWarning(text));
  if (!workspace) return prepared;

  const copy = {
    id: kept?.id ?? newId("copy"),
    threadId: run.threadId,
    runId: run.id,
    mirror: { folder: mirror.folder, head: mirror.head },
    submodules: (await submodulesOf(services, run, mirror)).flatMap(({ path, commit, mirror: source }) =>
      source ? [{ path, commit, folder: source.folder }] : [],
    ),
  };
  run.signal.throwIfAborted();
  await writeCopy(folder, copy);
  if (checkpoint && !kept) {
    // This rejects if the attempt no longer owns the run, so that it cannot take the workspace from the one that does.
    await run.record();
    await services.db.checkpoint.updateMany({ where: { workspace, copy: checkpoint.copy }, data: { copy: copy.id } });
  }
  return { ...prepared, copy };
}
