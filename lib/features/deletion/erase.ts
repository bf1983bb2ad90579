import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { code } from "#core/text.ts";
import { personAccount } from "#engine/runs/budgets.ts";
import { moveSpend } from "#engine/runs/monthly-spend.ts";
import { revokeAtService } from "#features/connectors/tokens.ts";
import { unregisterSchedule } from "#features/schedules/clock.ts";
import { audit } from "#platform/access/audit.ts";
import { announceAccessChange } from "#platform/access/changes.ts";
import { ERASED_USER } from "#platform/access/erased.ts";
import { getUserRow, requireAdmin, userName } from "#platform/access/users.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { User } from "#platform/db/generated/client.ts";
import { type Transaction, transaction } from "#platform/db/transaction.ts";
import { deleteAgentMessages, lockThreadRow } from "./delete-threads.ts";
import { eraseFromQueue } from "./queue.ts";
import { deleteLockedThread } from "./thread.ts";

/** Erasing takes two steps, so that one mistyped name cannot do it, and so that the person adds nothing meanwhile. */
async function getErasableUser(db: DbClient, name: string): Promise<User> {
  const user = await getUserRow(db, name);
  if (!user.disabledAt)
    throw new AppError("conflict", `Erasing cannot be undone, so disable ${name} first: \`users disable ${name}\`.`);
  if (await db.run.count({ where: { requesterId: user.id, endedAt: null } }))
    throw new AppError("conflict", `A run of ${name} is still stopping. Try again when it has ended.`);
  return user;
}

/** Lists the threads in which the person asked for a run or sent a message to one, and forks that copied one. */
function listThreadsOf(db: DbClient, { id, name }: User): Promise<{ id: string; shared: boolean; live: boolean }[]> {
  return db.$queryRaw`
    SELECT "threadId" AS id, bool_or("endedAt" IS NULL) AS live, bool_or("requesterId" <> ${id}) OR "threadId" IN (
      SELECT "threadId" FROM thread_shares WHERE "handedAt" IS NOT NULL AND "userId" <> ${id}) AS shared
    FROM runs
    WHERE NOT deleted AND "threadId" IN (
      SELECT "threadId" FROM runs WHERE "requesterId" = ${id}
      UNION SELECT "threadId" FROM runs JOIN events ON "runId" = runs.id
        WHERE type = 'message' AND data->>'author' = ${name}
      UNION SELECT "threadId" FROM runs JOIN inherited_events ON "runId" = runs.id
        WHERE type = 'message' AND data->>'author' = ${name}
      UNION SELECT "threadId" FROM runs JOIN approvals ON "runId" = runs.id
        WHERE note IS NOT NULL AND "decidedBy" = ${name})
    GROUP BY 1 ORDER BY 1`;
}

/** The person's runs in kept threads quote their memories and connectors, in the parts that only they could read. */
async function deletePrivateParts(tx: Transaction, id: string): Promise<void> {
  await tx.entry.deleteMany({ where: { run: { requesterId: id } } });
  await tx.$executeRaw`UPDATE events SET data = data - 'private' FROM runs
    WHERE runs.id = "runId" AND "requesterId" = ${id} AND data->'private' IS NOT NULL`;
  await tx.$executeRaw`UPDATE inherited_events SET data = data - 'private' FROM runs
    WHERE runs.id = "runId" AND "requesterId" = ${id} AND data->'private' IS NOT NULL`;
}

/** Deletes the user's row, which takes every row that refers to it, and what is stored by their id or name alone. */
async function deleteUser(context: Context, tx: Transaction, user: User): Promise<void> {
  const { id, name } = user;
  await tx.user.createMany({ data: { ...ERASED_USER, disabledAt: new Date() }, skipDuplicates: true });
  await deletePrivateParts(tx, id);
  await tx.run.updateMany({ where: { requesterId: id }, data: { requesterId: ERASED_USER.id } });
  await tx.thread.updateMany({ where: { branchOwnerId: id }, data: { branchOwnerId: ERASED_USER.id } });
  await tx.user.updateMany({ where: { invitedBy: id }, data: { invitedBy: ERASED_USER.id } });
  await moveSpend(tx, personAccount(user).id, personAccount(ERASED_USER).id);

  for (const schedule of await tx.schedule.findMany({ where: { userId: id }, select: { id: true } }))
    await unregisterSchedule(context, schedule.id, tx);
  await eraseFromQueue(tx, id);
  await deleteAgentMessages(tx, { userId: id });
  await tx.setting.deleteMany({ where: { scope: "user", owner: id } });
  await tx.budget.deleteMany({ where: { key: `person:${name}` } });
  await tx.idempotencyKey.deleteMany({ where: { userId: id } });
  // A Slack DM's channel is named after the person.
  await tx.channel.updateMany({ where: { name: `dm-${name}`, private: true }, data: { name: "dm-erased" } });
  // The log keeps who changed what and when, but not the text of personal instructions.
  await tx.$executeRaw`UPDATE audit
    SET detail = jsonb_set(jsonb_set(detail, '{values,instructions}', '"(erased)"', false), '{was,instructions}', '"(erased)"', false)
    WHERE detail->>'scope' = 'user' AND detail->>'owner' = ${name}`;
  await tx.user.delete({ where: { id } });
}

export const eraseUser = command({
  name: "users.erase",
  summary: "Erase a disabled person and their data, for good (admins only). Spend totals and the audit log stay",
  input: z.strictObject({
    name: userName,
    shared: z
      .enum(["delete", "keep"])
      .optional()
      .describe("What to do with threads that others have asked in or were handed. Required if there are any"),
  }),
  positional: ["name"],
  async run(context, { name, shared }) {
    const { db, actor } = context;
    requireAdmin(actor, "erase a person");
    const user = await getErasableUser(db, name);
    const threads = await listThreadsOf(db, user);
    const withOthers = threads.filter((thread) => thread.shared).map(({ id }) => id);
    if (withOthers.length > 0 && !shared)
      throw new AppError(
        "conflict",
        `${name} wrote in threads that others have asked in or were handed (${withOthers.length}, such as ${withOthers.slice(0, 3).join(", ")}). Choose whether to delete those threads whole or keep them: --shared delete or --shared keep. Nothing was erased.`,
      );
    const doomed = threads.filter((thread) => !thread.shared || shared === "delete");
    const live = doomed.find((thread) => thread.live);
    if (live)
      throw new AppError("conflict", `${live.id} has a live run. Try again when it has ended. Nothing was erased.`);

    // Each thread has its own transaction, so that none blocks the embedded database for long. The user's row goes
    // last, so an erasure that is cut short can be run again.
    for (const { id } of doomed)
      await transaction(context, async (tx) => (await lockThreadRow(tx, id)) && deleteLockedThread(tx, actor, id));
    const result = { name, threadsDeleted: doomed.length, threadsKept: threads.length - doomed.length };
    async function finish(tx: Transaction): Promise<void> {
      await tx.$executeRaw`SELECT 1 FROM users WHERE name = ${name} FOR UPDATE`;
      await deleteUser(context, tx, await getErasableUser(tx, name));
      await audit(tx, actor, "users.erase", result);
    }
    const accounts = await db.connectorAccount.findMany({ where: { userId: user.id }, include: { connector: true } });
    await transaction(context, finish);
    announceAccessChange(context);
    // Earlier backups still hold these tokens, and nobody could disconnect them after this.
    await Promise.all(accounts.map((account) => revokeAtService(context, account.connector, account)));
    return result;
  },
  text: ({ name, threadsDeleted, threadsKept }) => [
    ["Erased ", code(name), `. Threads deleted: ${threadsDeleted}. Shared threads kept: ${threadsKept}.`],
    " Remove the name from config.yaml and from access lists, because a new person could take it.",
  ],
});
