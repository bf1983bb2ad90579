// Which pull requests are followed, and when each is looked at next.
import type { Actor } from "#core/command.ts";
import type { Services } from "#core/services.ts";
import type { RunOptions } from "#engine/runs/request.ts";
import { type HostedRepo, originFor } from "#features/forges/repos.ts";
import type { Forge, ForgeRepo } from "#machine/git/forge.ts";
import type { ForgeUser, Pull } from "#machine/git/forge-data.ts";
import type { Repo } from "#machine/git/repos.ts";
import { mayUseRepo } from "#platform/access/repo-rights.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Prisma, PullRequest, Run } from "#platform/db/generated/client.ts";
import type { Transaction } from "#platform/db/transaction.ts";

/** Published when a pull request has become due. */
export const FORGE_DUE = "forge-due";

export function isFollowed({ settings }: Forge, row: PullRequest): boolean {
  return settings.follow && row.state === "open" && row.followedSince !== null;
}

export function hasRoundsLeft({ settings }: Forge, row: PullRequest): boolean {
  return row.rounds - row.earlierRounds < settings.maxRounds;
}

/** A round pushes as the person who commented, so both Switchboard and the forge must let them write. */
export async function mayStartRound(actor: Actor, repo: Repo, remote: ForgeRepo, account: ForgeUser): Promise<boolean> {
  return mayUseRepo(actor, repo.name, "write") && (await remote.readPermission(account)) === "write";
}

export type Placement = { thread?: string } & Pick<RunOptions, "origin" | "existingBranch" | "isInvited">;

/**
 * Returns where work on a thread's pull request is done. A run that answers on a forge gets only its thread's main repo,
 * so a pull request in one of the other repos has a thread of its own, on the same branch.
 */
export async function placementOf(
  db: DbClient,
  hosted: HostedRepo,
  { threadId, repo, number, branch, base }: PullRequest,
): Promise<Placement> {
  const other = await db.threadRepo.findFirst({ where: { threadId, repo } });
  if (!other) return { thread: threadId, isInvited: true };
  const existingBranch = { branch, base, defaultBranch: other.defaultBranch ?? base };
  return { origin: originFor(hosted, { number, isPull: true }, "branch"), existingBranch };
}

/** Matches the live runs that may push to a pull request's branch. */
export function liveRunsOf({ threadId, repo, branch }: PullRequest): Prisma.RunWhereInput {
  return { endedAt: null, OR: [{ threadId }, { repo, branch }] };
}

/** Returns the columns that repeat what the forge says. */
export function columnsOf(
  pull: Pull,
): Pick<PullRequest, "url" | "title" | "branch" | "base" | "head" | "state" | "isDraft" | "endedAt"> {
  return {
    url: pull.url,
    title: pull.title,
    branch: pull.head.branch,
    base: pull.base.branch,
    head: pull.head.commit,
    state: pull.mergedAt ? "merged" : pull.isOpen ? "open" : "closed",
    isDraft: pull.isDraft,
    endedAt: pull.isOpen ? null : (pull.mergedAt ?? pull.closedAt ?? new Date()),
  };
}

/** Has these pull requests looked at now. Returns whether there were any. */
export async function markDue({ db, bus }: Services, where: Prisma.PullRequestWhereInput): Promise<boolean> {
  const { count } = await db.pullRequest.updateMany({ where, data: { dueAt: new Date() } });
  if (count > 0) bus.publish(FORGE_DUE);
  return count > 0;
}

/** What happens on a pull request waits while its thread has a live run. */
export async function lookAfterRun({ forges }: Services, tx: Transaction, run: Run): Promise<void> {
  if (run.parentId || !run.repo || !forges.all().some((forge) => forge.credentialOf())) return;
  const where = {
    OR: [{ threadId: run.threadId }, { repo: run.repo, branch: run.branch ?? "" }],
    dueAt: { not: null },
  };
  if ((await tx.pullRequest.updateMany({ where, data: { dueAt: new Date() } })).count > 0) tx.publish(FORGE_DUE);
}
