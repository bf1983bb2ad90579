import type { DbClient } from "#platform/db/driver.ts";

/**
 * Records that a thread is about to see files of these repos, without checking them out. From then on, only people who
 * may read them all can see the thread.
 */
export async function markReposHeld(db: DbClient, threadId: string, repos: readonly string[]): Promise<void> {
  if (repos.length === 0) return;
  const { repo: main } = await db.thread.findUniqueOrThrow({ where: { id: threadId }, select: { repo: true } });
  const data = repos.filter((repo) => repo !== main).map((repo) => ({ threadId, repo, hasCheckout: false }));
  await db.threadRepo.createMany({ data, skipDuplicates: true });
}
