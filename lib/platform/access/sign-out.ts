import type { DbClient } from "#platform/db/driver.ts";
import { revokeTokens } from "./tokens.ts";

/**
 * Removes one of a user's memory clients, or all of them if `id` is omitted. Their pending messages are rejected, so
 * that no sender keeps waiting.
 */
export async function removeClients(tx: DbClient, { userId, id }: { userId: string; id?: string }): Promise<void> {
  const ids = (await tx.memoryClient.findMany({ where: { userId, id }, select: { id: true } })).map(({ id }) => id);
  await tx.memoryClient.deleteMany({ where: { userId, id } });
  await tx.delivery.updateMany({
    where: { userId, agent: { in: ids }, status: { in: ["held", "waiting"] } },
    data: { status: "rejected" },
  });
}

/** Revokes all of a user's tokens, sessions, sign-in links and memory clients. */
export async function signOutEverywhere(tx: DbClient, userId: string): Promise<void> {
  await revokeTokens(tx, { userId });
  await removeClients(tx, { userId });
}
