import { isAbsolute } from "node:path";
import type { Services } from "#core/services.ts";
import { git } from "#machine/git/git.ts";
import type { Repo } from "#machine/git/repos.ts";
import type { WorkspaceOwner } from "./owner.ts";

/**
 * Returns the requester's address for their commits: the one that they sign in with or that an admin linked. For a repo
 * that they gave by its path, it is the one that their own git uses there.
 */
export async function knownEmailOf({ db }: Services, run: WorkspaceOwner, repo: Repo): Promise<string | undefined> {
  if (run.preset.identity !== "write") return undefined;
  const linked = await db.identity.findFirst({
    where: { provider: "email", userId: run.requester.id },
    orderBy: { subject: "asc" },
  });
  if (linked || !isAbsolute(repo.name)) return linked?.subject;
  // Another admin may continue the thread, and the folder's settings are not theirs.
  const first = await db.run.findFirst({
    where: { threadId: run.threadId, repo: repo.name },
    orderBy: { id: "asc" },
    select: { requesterId: true },
  });
  if (first?.requesterId !== run.requester.id) return undefined;
  return (await git(repo.url, ["config", "user.email"]).then(String, () => "")).trim() || undefined;
}
