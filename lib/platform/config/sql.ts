import type { DbClient } from "#platform/db/driver.ts";

/** Blocks other changes to settings until this transaction ends, across all nodes. */
export async function lockSettings(tx: DbClient): Promise<void> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('settings'))`;
}
