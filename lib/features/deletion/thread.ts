import { z } from "zod";
import { type Actor, command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { code } from "#core/text.ts";
import { THREADS_DELETED } from "#machine/workspace/deleted.ts";
import { audit } from "#platform/access/audit.ts";
import { ACCESS_CHANGED } from "#platform/access/changes.ts";
import { visibleRuns } from "#platform/access/visibility.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { type Transaction, transaction } from "#platform/db/transaction.ts";
import { ANY_RUN } from "#platform/record/topics.ts";
import { deleteThreadKeepingFigures, lockThreadRow } from "./delete-threads.ts";
import { deleteQueuedReplies } from "./queue.ts";

/** Deletes a locked thread, audits that, and tells every node to remove its files. Returns how many runs it had. */
export async function deleteLockedThread(tx: Transaction, actor: Actor, id: string): Promise<number> {
  const live = await tx.run.findFirst({ where: { threadId: id, endedAt: null }, select: { id: true } });
  if (live)
    throw new AppError(
      "conflict",
      `${id} has a live run. Wait for it to end, or stop it with \`runs stop ${live.id}\`.`,
    );
  const runs = await deleteThreadKeepingFigures(tx, id);
  await deleteQueuedReplies(tx, runs);
  await audit(tx, actor, "threads.delete", { threads: [id], runs });
  tx.publish(THREADS_DELETED);
  tx.publish(ACCESS_CHANGED);
  tx.publish(ANY_RUN, runs[0]);
  return runs.length;
}

/**
 * A thread is a person's own if they asked for every run in it. They may delete it even after losing access to its
 * repo.
 */
async function accessTo(db: DbClient, actor: Actor, threadId: string): Promise<"delete" | "see" | "none"> {
  const where = { threadId, deleted: false };
  const requesters = await db.run.groupBy({ by: ["requesterId"], where });
  if (requesters.length === 0) return "none";
  if (actor.admin || requesters.every(({ requesterId }) => requesterId === actor.id)) return "delete";
  return (await db.run.count({ where: { threadId, ...visibleRuns(actor) } })) > 0 ? "see" : "none";
}

export const deleteThread = command({
  name: "threads.delete",
  summary: "Delete your thread, with its records and unpushed work. What it cost still counts",
  input: z.strictObject({ id: z.string().trim().min(1).max(100).describe("The thread's id") }),
  positional: ["id"],
  run(context, { id }) {
    const { actor } = context;
    async function remove(tx: Transaction): Promise<{ id: string; runs: number }> {
      const access = (await lockThreadRow(tx, id)) ? await accessTo(tx, actor, id) : "none";
      if (access === "delete") return { id, runs: await deleteLockedThread(tx, actor, id) };
      if (access === "see")
        throw new AppError("forbidden", `Other people have asked in ${id}, so only an admin may delete it.`);
      const { count } = await tx.chatCommand.deleteMany({ where: { userId: actor.id, chat: id } });
      if (count === 0) throw new AppError("not_found", `There is no thread ${id} that you can see.`);
      await audit(tx, actor, "threads.delete", { threads: [id], runs: [] });
      return { id, runs: 0 };
    }
    return transaction(context, remove);
  },
  text: ({ id }) => ["Deleted ", code(id), ". Pushed branches, and what was posted in Slack or on GitHub, stay."],
});

export const threadDeletable = command({
  name: "threads.deletable",
  summary: "Say whether you may delete a thread",
  internal: true,
  input: z.strictObject({ id: z.string() }),
  // A chat that holds only commands has no runs, and is the person's own.
  run: async ({ db, actor }, { id }) => ({ allowed: (await accessTo(db, actor, id)) !== "see" }),
});
