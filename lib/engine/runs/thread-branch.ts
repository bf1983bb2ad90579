import { AppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { branchName, branchSuffix } from "#machine/git/branch-name.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { mask } from "#platform/record/mask.ts";
import type { RunOptions } from "./request.ts";
import { NEWEST_FIRST, type ThreadState } from "./thread.ts";

async function storedBranch(tx: DbClient, id: string): Promise<string | null | undefined> {
  const { branch, runs } = await tx.thread.findUniqueOrThrow({
    where: { id },
    // Threads from 0.1.0 have their branch only on their runs.
    select: { branch: true, runs: { where: { branch: { not: null } }, select: { branch: true }, take: 1 } },
  });
  return branch ?? runs[0]?.branch;
}

/** Names the thread's branch, unless another thread has that name. */
async function takeBranch(tx: DbClient, id: string, branch: string): Promise<boolean> {
  const count = await tx.$executeRaw`
    UPDATE threads SET branch = ${branch} WHERE id = ${id} AND NOT EXISTS (SELECT FROM threads WHERE branch = ${branch})`;
  return count > 0;
}

/** Gives a thread a branch that exists, or else refuses a writing run on a branch that is someone else's. */
export async function claimBranch(
  tx: DbClient,
  id: string,
  userId: string,
  { existingBranch }: RunOptions,
): Promise<void> {
  if (existingBranch) await tx.thread.update({ where: { id }, data: existingBranch });
  else if ((await tx.thread.count({ where: { id, branchOwnerId: { not: userId } } })) > 0)
    throw new AppError("forbidden", "This thread works on a person's own branch, so only they can ask it for changes.");
}

/** Returns the thread's branch, and names it if this is the first run to need one. The caller holds the thread's lock. */
export async function branchOfThread(
  { config }: Services,
  tx: DbClient,
  { id, channel, newestRunId }: ThreadState,
  request: { text: string; isChild: boolean; hasExistingBranch?: boolean },
): Promise<string> {
  const known = (newestRunId || request.isChild || request.hasExistingBranch) && (await storedBranch(tx, id));
  if (known) return known;

  // A child's request is written by a model, which may have been shown private memories.
  const asked = request.isChild
    ? (await tx.run.findFirst({ where: { threadId: id, parentId: null }, orderBy: NEWEST_FIRST }))?.request
    : mask(request.text);
  const words = channel?.private ? "" : (asked ?? "");
  let branch = branchName(config.current.git.branchPrefix, words);
  // A schedule asks in the same words every time, so four digits alone would soon repeat.
  while (!(await takeBranch(tx, id, branch))) branch += `-${branchSuffix()}`;
  return branch;
}
