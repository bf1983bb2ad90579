import type { DbClient } from "#platform/db/driver.ts";

/** Writes an audit entry. Pass the transaction that makes the change, so that both commit or neither does. */
export async function audit(tx: DbClient, actor: { name: string }, action: string, detail: object): Promise<void> {
  await tx.audit.create({ data: { actor: actor.name, action, detail } });
}
