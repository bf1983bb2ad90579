import type { Tx } from "#platform/db/driver.ts";

/** Takes the transaction of the change, so that neither exists without the other. */
export async function audit(tx: Tx, actor: { name: string }, action: string, detail: object): Promise<void> {
  await tx.audit.create({ data: { actor: actor.name, action, detail } });
}
