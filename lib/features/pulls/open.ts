import type { EventData } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { pullOfOrigin } from "#engine/runs/origin.ts";
import type { ForgeRepo, NewPull, PostAuthor, Pull } from "#machine/git/forge.ts";
import type { Mirror } from "#machine/git/mirror.ts";

export const toLink = ({ number, url }: Pull): EventData["pull_request"] => ({ number, url });

/**
 * Returns the base for a thread's new pull request. Work requested on an open pull request targets that pull request's
 * branch, if the branch is in this repo.
 */
async function baseOf({ db }: Services, remote: ForgeRepo, mirror: Mirror, threadId: string): Promise<string> {
  const number = await pullOfOrigin(db, threadId);
  if (number) {
    const { head, base, isOpen, isFromFork } = await remote.getPull(number);
    return isOpen && !isFromFork ? head.branch : base.branch;
  }
  const { base } = await db.thread.findUniqueOrThrow({ where: { id: threadId }, select: { base: true } });
  return base && mirror.refs.has(`refs/heads/${base}`) ? base : mirror.defaultBranch;
}

export async function openPull(
  services: Services,
  remote: ForgeRepo,
  mirror: Mirror,
  run: PostAuthor & { threadId: string },
  proposal: Omit<NewPull, "base">,
): Promise<Pull> {
  return remote.createPull(run, { ...proposal, base: await baseOf(services, remote, mirror, run.threadId) });
}
