import { AppError } from "#core/errors.ts";
import type { DbClient } from "#platform/db/driver.ts";

/** Marks an event as handled and clears its payload. Returns false if it was already handled. */
export async function markDone(db: DbClient, id: string): Promise<boolean> {
  const data = { doneAt: new Date(), payload: {} };
  return (await db.slackEvent.updateMany({ where: { id, doneAt: null }, data })).count > 0;
}

/**
 * Marks an event's command as started, and throws if it already was. A command cannot share a transaction with its
 * event, so an interrupted command is reported to the user instead of being run again.
 */
export async function claimCommand(db: DbClient, id: string): Promise<void> {
  const { count } = await db.slackEvent.updateMany({ where: { id, begun: false }, data: { begun: true } });
  if (count === 0)
    throw new AppError("conflict", "Your command was interrupted, and is not run again. Check whether it took effect.");
}
