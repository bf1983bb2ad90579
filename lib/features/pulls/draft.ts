import type { ForgeRepo } from "#machine/git/forge.ts";
import type { Pull } from "#machine/git/forge-data.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { PullRequest } from "#platform/db/generated/client.ts";

/** Ends a draft whose head has passed both `ship`'s review and its checks. It does so once, so a person can undo it. */
export async function endDraftIfPassed(db: DbClient, remote: ForgeRepo, row: PullRequest, pull: Pull): Promise<void> {
  if (row.approvedHead !== pull.head.commit || (row.checks !== "passed" && row.checks !== "none")) return;
  if (pull.isDraft) await remote.markReady(pull);
  await db.pullRequest.updateMany({
    where: { repo: row.repo, number: row.number },
    data: { approvedHead: null, isDraft: false },
  });
  row.isDraft = false;
}
