// What a run, a branch or one call changed, read from the history.
import { AppError } from "#core/errors.ts";
import { callKey, ofType, type RunEvent } from "#core/events.ts";
import { MIB } from "#core/http.ts";
import { toStorableText } from "#core/input.ts";
import type { Services } from "#core/services.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { mask } from "#platform/record/mask.ts";
import { readEvents } from "#platform/record/read.ts";
import { withOthersWork } from "./others-work.ts";
import type { SnapshotRow } from "./rows.ts";
import { type Store, withStore } from "./store.ts";
import { compareSubmodules } from "./submodule-work.ts";

export const MAX_DIFF_BYTES: number = 2 * MIB;

/** What the run changed, its whole branch against the base, or what the call with this `seq` changed. */
export type DiffScope = "run" | "branch" | number;

/** Two states of one checkout. */
export interface Comparison {
  repo: string;
  base: string;
  /** Pairs of trees, before and after: the checkout's own files, and then any that changed inside its submodules. */
  trees: [string, string][];
  /** Whether commits of other people, which the run took in, were kept out of the difference. */
  leavesOutOthers: boolean;
}

/** Returns the call with this `seq`, followed by the calls of the subagent that it started, if any. */
export async function findCalls(
  db: DbClient,
  runId: string,
  seq: number,
): Promise<[RunEvent<"tool_call">, ...RunEvent<"tool_call">[]]> {
  const calls = ofType(await readEvents(db, runId, { types: ["tool_call"] }), "tool_call");
  const call = calls.find((each) => each.seq === seq);
  if (call) return [call, ...calls.filter(({ within }) => within && callKey(within) === callKey(call))];
  const near = [calls.findLast((each) => each.seq < seq), calls.find((each) => each.seq > seq)];
  const nearest = near.flatMap((each) => (each ? `${each.seq} (${each.tool})` : [])).join(" and ");
  throw new AppError(
    "invalid",
    `Step ${seq} of ${runId} is not a tool call. ${nearest ? `The nearest: ${nearest}.` : "The run has made none."}`,
  );
}

/** Returns the ids of a run and of the children that work in its checkouts, as the coders of `ship` do. */
export async function withCoders(db: DbClient, runId: string): Promise<string[]> {
  const children = await db.run.findMany({ where: { parentId: runId }, select: { id: true, history: true } });
  return [runId, ...children.filter(({ id, history }) => history !== id).map(({ id }) => id)];
}

/** Returns these runs' snapshots, oldest first, in one list for each checkout. The main checkout's list is first. */
export async function snapshotsOf(db: DbClient, ...runIds: string[]): Promise<SnapshotRow[][]> {
  const where = { runId: { in: runIds } };
  const rows = await db.snapshot.findMany({ where, omit: { pack: true }, orderBy: { id: "asc" } });
  const byWorkspace = [...Map.groupBy(rows, ({ workspace }) => workspace)];
  return byWorkspace.sort(([a], [b]) => (a < b ? -1 : 1)).map(([, list]) => list);
}

export const hasSteps = (rows: readonly SnapshotRow[]): boolean => rows.some(({ seq }) => seq === 0);

function rowsOfCalls(rows: SnapshotRow[], seqs: number[]): SnapshotRow[] {
  const own = rows.filter(({ seq }) => seqs.includes(seq ?? -1));
  if (own.at(-1)?.isLost) throw new AppError("unavailable", `The files after step ${seqs[0]} could not be saved.`);
  return own;
}

/** Returns the trees to compare for two snapshots. `ownFiles` replaces the first one's files outside submodules. */
export async function treesToCompare(
  store: Store,
  from: string,
  to: string,
  ownFiles: string = from,
): Promise<Comparison["trees"]> {
  return [[ownFiles, to], ...(await compareSubmodules(store, from, to))];
}

/** Calls `read` for each of a run's checkouts whose two states may differ, and returns the results. */
export async function readChanges<Result>(
  services: Services,
  runId: string,
  scope: DiffScope,
  read: (store: Store, comparison: Comparison) => Promise<Result>,
): Promise<Result[]> {
  const seqs = typeof scope === "number" && (await findCalls(services.db, runId, scope)).map(({ seq }) => seq);
  const results: Result[] = [];
  const runIds = seqs ? [runId] : await withCoders(services.db, runId);
  for (const all of await snapshotsOf(services.db, ...runIds)) {
    const rows = seqs ? rowsOfCalls(all, seqs) : all;
    const [first, last] = [rows[0], rows.at(-1)];
    if (!first || !last) continue;
    const start = scope === "branch" ? last.mergeBase : first.before;
    if (!start) throw new AppError("conflict", `The branch shares no history with ${last.base || "its base"}.`);
    if (start === last.commit) continue;
    const result = await withStore(services, last, async (store) => {
      const from = scope === "run" ? await withOthersWork(store, first, last) : start;
      const trees = await treesToCompare(store, start, last.commit, from);
      return read(store, { repo: last.repo, base: last.base, trees, leavesOutOthers: from !== start });
    });
    results.push(result);
  }
  return results;
}

/** Compares two trees with `git diff-tree`. Files larger than `textLimit` count as binary. */
export async function diffTree(
  store: Store,
  [from, to]: [string, string],
  options: string[],
  textLimit = "32m",
): Promise<{ output: Buffer; truncated: boolean }> {
  const settings = ["-c", "core.quotePath=false", "-c", `core.bigFileThreshold=${textLimit}`];
  const args = [...settings, "diff-tree", "-r", "--find-renames", ...options, from, to];
  const { bytes, code } = await store.read(args, MAX_DIFF_BYTES);
  if (code)
    throw new AppError("unavailable", "The changes cannot be shown: they build on commits that this node cannot get.");
  return { output: bytes, truncated: code === null };
}

/** Returns a unified diff, masked, and cut at a line if it is too long. */
export async function readPatch(
  store: Store,
  { trees }: Pick<Comparison, "trees">,
  { prefix = "", textLimit }: { prefix?: string; textLimit?: string } = {},
): Promise<{ diff: string; truncated: boolean }> {
  const options = ["--patch", `--src-prefix=a/${prefix}`, `--dst-prefix=b/${prefix}`];
  const parts = await Promise.all(trees.map((pair) => diffTree(store, pair, options, textLimit)));
  const whole = Buffer.concat(parts.map(({ output }) => output));
  const output = whole.subarray(0, MAX_DIFF_BYTES);
  const truncated = whole.length > output.length || parts.some((part) => part.truncated);
  const diff = output.toString("utf8", 0, truncated ? output.lastIndexOf("\n") + 1 : undefined);
  return { diff: mask(toStorableText(diff)), truncated };
}

/**
 * Returns the diff that release 0.1.0 stored for a run, or those of its coders, one after another. That release kept no
 * history, so there is no other scope.
 */
export async function findStoredDiff(
  db: DbClient,
  runId: string,
  scope: DiffScope,
): Promise<{ diff: string; truncated: boolean } | null> {
  const where = { runId: { in: await withCoders(db, runId) } };
  const stored = await db.runDiff.findMany({ where, orderBy: { runId: "asc" } });
  if (stored.length === 0) return null;
  if (scope !== "run")
    throw new AppError("conflict", `${runId} is from before history was kept, so it has only the whole run's diff.`);
  return { diff: stored.map(({ diff }) => diff).join(""), truncated: stored.some(({ truncated }) => truncated) };
}
