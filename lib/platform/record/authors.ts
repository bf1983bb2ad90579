import { ofType } from "#core/events.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Prisma } from "#platform/db/generated/client.ts";
import { toEvent } from "./read.ts";

/** The words given with one of these `approvals` steer the model as a message does, so they count as writing. */
async function authorsIn(
  db: DbClient,
  run: Prisma.RunWhereInput,
  approvals: Prisma.ApprovalWhereInput = {},
): Promise<string[]> {
  const [rows, answers] = await Promise.all([
    db.event.findMany({ where: { run, type: "message" }, orderBy: [{ runId: "asc" }, { seq: "asc" }] }),
    db.approval.findMany({ where: { run, ...approvals, note: { not: null } }, select: { decidedBy: true } }),
  ]);
  const messages = ofType(
    rows.map((row) => toEvent(row)),
    "message",
  );
  const names = [...messages.map(({ author }) => author), ...answers.map(({ decidedBy }) => decidedBy)];
  return [...new Set(names.flatMap((name) => name || []))];
}

/** Returns the names of the people who have written to a run, or to a run that started it. */
export async function listAuthors(db: DbClient, runId: string): Promise<string[]> {
  const [authors, run] = await Promise.all([
    authorsIn(db, { id: runId }),
    db.run.findUnique({ where: { id: runId }, select: { parentId: true } }),
  ]);
  return [...new Set([...authors, ...(run?.parentId ? await listAuthors(db, run.parentId) : [])])];
}

/**
 * Returns the names of the people who have written to any run in this run's thread. A reason for denying a call is left
 * out, so that whoever gave it can still judge the next call.
 */
export async function listThreadAuthors(db: DbClient, runId: string): Promise<string[]> {
  const { threadId } = await db.run.findUniqueOrThrow({ where: { id: runId }, select: { threadId: true } });
  return authorsIn(db, { threadId }, { kind: { not: "call" } });
}
