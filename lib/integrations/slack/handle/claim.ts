import { Fault } from "#core/errors.ts";
import type { Tx } from "#platform/db/driver.ts";

/** False if it was done already. Its words go, and only its id is kept. */
export async function markDone(db: Tx, id: string): Promise<boolean> {
  const data = { doneAt: new Date(), payload: {} };
  return (await db.slackEvent.updateMany({ where: { id, doneAt: null }, data })).count > 0;
}

/** A command cannot share a transaction with its event. So it is begun once, and its asker is told if it was cut off. */
export async function beginOnce(db: Tx, id: string): Promise<void> {
  const { count } = await db.slackEvent.updateMany({ where: { id, begun: false }, data: { begun: true } });
  if (count === 0)
    throw new Fault("conflict", "Your command was interrupted, and is not run again. Check whether it took effect.");
}
