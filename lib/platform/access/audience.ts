import type { DbClient } from "#platform/db/driver.ts";
import type { Audience } from "#platform/db/generated/client.ts";

/**
 * Reads the audience from the database each time, because a review's audience widens once its pull request is known.
 */
export async function loadAudience(db: DbClient, runId: string): Promise<Audience> {
  return (await db.run.findUniqueOrThrow({ where: { id: runId }, select: { audience: true } })).audience;
}
