import type { Tx } from "#db/driver.ts";

/** Whether something on GitHub has started or steered a run of this thread, whose replies others may then read there. */
export async function answersOnGitHub(db: Tx, threadId: string): Promise<boolean> {
  const found = await db.$queryRaw<unknown[]>`
    SELECT 1 FROM runs JOIN github_deliveries ON "runId" = runs.id WHERE "threadId" = ${threadId} LIMIT 1`;
  return found.length > 0;
}
