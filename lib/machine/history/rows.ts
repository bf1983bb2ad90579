import { callKey, type EventData } from "#core/events.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Checkpoint, Prisma, Snapshot } from "#platform/db/generated/client.ts";
import { WRITING_RUNS } from "#platform/db/run-row.ts";

/** A snapshot without its pack, which can be large. */
export type SnapshotRow = Omit<Snapshot, "pack">;

export function findNewestSnapshot(db: DbClient, where: Prisma.SnapshotWhereInput): Promise<SnapshotRow | null> {
  return db.snapshot.findFirst({ where, orderBy: { id: "desc" }, omit: { pack: true } });
}

/** Returns the commit that a workspace's next pack builds on. */
export async function lastPackedCommit(db: DbClient, workspace: string): Promise<string | undefined> {
  return (await findNewestSnapshot(db, { workspace, pack: { not: null } }))?.commit;
}

/** A plugin's tool is included, because its server may run in the sandbox. */
export const mayChangeFiles = (tool: string): boolean => /^(bash|edit|write|mcp__.*)$/.test(tool);

export type RecordedCall = EventData["tool_call"] & { runId: string; seq: number };

/**
 * Returns the calls that may have changed files since a checkpoint, oldest first. `until` leaves out those that are
 * still waiting for the checkout to be ready.
 */
export async function callsSince(
  db: DbClient,
  history: string,
  { runId, afterCall }: Pick<Checkpoint, "runId" | "afterCall">,
  until?: Date,
): Promise<RecordedCall[]> {
  const rows = await db.event.findMany({
    where: {
      type: { in: ["tool_call", "call_released"] },
      at: { lt: until },
      run: { history, id: { gte: runId }, ...WRITING_RUNS },
    },
    orderBy: [{ runId: "asc" }, { seq: "asc" }],
  });
  const { tool_call: calls = [], call_released: released = [] } = Object.groupBy(
    rows.map(({ type, runId, seq, data }) => ({ ...(data as unknown as EventData["tool_call"]), type, runId, seq })),
    ({ type }) => type,
  );
  const wasReleased = new Set(released.map(callKey));
  return calls
    .slice(calls.findIndex((call) => call.runId === runId && callKey(call) === afterCall) + 1)
    .filter((call) => call.decision === "allow" || wasReleased.has(callKey(call)))
    .filter(({ tool, changesNoFiles }) => mayChangeFiles(tool) && !changesNoFiles);
}

/** Returns the calls of a run, and of those before it, that the checkout's checkpoint does not cover. */
export async function unsavedCalls(
  db: DbClient,
  workspace: string,
  run: { id: string; history: string },
  until?: Date,
): Promise<RecordedCall[]> {
  const checkpoint = await db.checkpoint.findUnique({ where: { workspace } });
  return callsSince(db, run.history, checkpoint ?? { runId: run.id, afterCall: "" }, until);
}
