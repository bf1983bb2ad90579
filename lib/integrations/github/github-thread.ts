import type { DbClient } from "#platform/db/driver.ts";

/** Whether the thread contains text from GitHub, where anyone may write and where others can read the replies. */
export async function isGitHubThread(db: DbClient, threadId: string): Promise<boolean> {
  const found = await db.$queryRaw<unknown[]>`
    SELECT 1 FROM threads WHERE id = ${threadId} AND origin->>'kind' = 'forge'
    UNION ALL SELECT 1 FROM runs JOIN github_deliveries ON "runId" = runs.id WHERE "threadId" = ${threadId} LIMIT 1`;
  return found.length > 0;
}
