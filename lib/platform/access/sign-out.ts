import type { Tx } from "#platform/db/driver.ts";
import { revokeTokens } from "./tokens.ts";

/** Removes one of a person's memory clients, or all. Messages that wait for them are turned down, so no sender waits on. */
export async function removeClients(tx: Tx, { userId, id }: { userId: string; id?: string }): Promise<void> {
  const ids = (await tx.memoryClient.findMany({ where: { userId, id }, select: { id: true } })).map(({ id }) => id);
  await tx.memoryClient.deleteMany({ where: { userId, id } });
  await tx.delivery.updateMany({
    where: { userId, agent: { in: ids }, status: { in: ["held", "waiting"] } },
    data: { status: "rejected" },
  });
}

/** Ends each way in that a person holds. */
export async function signOutEverywhere(tx: Tx, userId: string): Promise<void> {
  await revokeTokens(tx, { userId });
  await removeClients(tx, { userId });
}
