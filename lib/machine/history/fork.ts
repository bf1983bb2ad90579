import { setTimeout as sleep } from "node:timers/promises";
import { AppError } from "#core/errors.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { hasSteps, snapshotsOf } from "./changes.ts";
import { FORKED_COPY } from "./restore.ts";
import { type SnapshotRow, unsavedCalls } from "./rows.ts";

const POLL_MS = 100;
const MAX_WAIT_MS = 30_000;

/** Returns the state of each of a run's checkouts just after the call with this `seq`. A live run may still be saving it. */
export async function statesAfter(
  db: DbClient,
  run: { id: string; history: string },
  seq: number,
): Promise<SnapshotRow[]> {
  for (const began = Date.now(); ; await sleep(POLL_MS)) {
    const isLive = (await db.run.count({ where: { id: run.id, endedAt: null } })) > 0;
    const workspaces = await db.snapshot.groupBy({ by: ["workspace"], where: { runId: run.id } });
    const unsaved = await Promise.all(workspaces.map(({ workspace }) => unsavedCalls(db, workspace, run)));
    // The rows are read last, so that they are no older than what was found to be saved.
    const checkouts = await snapshotsOf(db, run.id);
    const states = checkouts.flatMap((rows) => rows.findLast((row) => row.seq !== null && row.seq <= seq) ?? []);
    const isSaved =
      workspaces.length > 0 &&
      checkouts.every(hasSteps) &&
      !unsaved.flat().some((call) => call.runId === run.id && call.seq <= seq);
    const isLost = states.some((state) => state.isLost);
    if (isSaved && !isLost) return states;
    if (isLost || !isLive || Date.now() - began > MAX_WAIT_MS)
      throw new AppError("unavailable", `The files after step ${seq} were not saved, so it cannot be forked.`);
  }
}

/** Gives a fork its own copy of a checkout's history up to this state. Its first run restores it, on any node. */
export async function copyHistory(
  tx: DbClient,
  state: SnapshotRow,
  { workspace, threadId, runId }: { workspace: string; threadId: string; runId: string },
): Promise<void> {
  const count = await tx.$executeRaw`
    INSERT INTO snapshots (workspace, "threadId", repo, branch, base, before, commit, head, "mergeBase", pack, bases, "leftOut")
    SELECT ${workspace}, ${threadId}, repo, branch, base, before, commit, head, "mergeBase", pack, bases, "leftOut"
    FROM snapshots WHERE workspace = ${state.workspace} AND id <= ${state.id} AND (pack IS NOT NULL OR id = ${state.id})
    ORDER BY id`;
  if (count === 0) throw new AppError("not_found", "The run has just been deleted.");
  const data = { workspace, threadId, runId, copy: FORKED_COPY, afterCall: "", savedAt: new Date() };
  await tx.checkpoint.create({ data });
}
