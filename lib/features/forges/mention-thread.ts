// Decides which thread, and so which branch, a mention works in.
import type { Context } from "#core/command.ts";
import { keyOfOrigin } from "#core/origin.ts";
import { type Placement, placementOf } from "#features/pulls/following.ts";
import type { IssueSummary, Post } from "#machine/git/forge-data.ts";
import { refreshMirror } from "#machine/git/mirror.ts";
import { visibleRuns } from "#platform/access/visibility.ts";
import type { Agent } from "#platform/config/agents.ts";
import type { Prisma } from "#platform/db/generated/client.ts";
import { WRITING_RUNS } from "#platform/db/run-row.ts";
import { type HostedRepo, originFor } from "./repos.ts";

export interface Mention {
  hosted: HostedRepo;
  issue: IssueSummary;
  post: Post;
}

async function mayWriteOnForge({ hosted: { forge, repo }, post }: Mention): Promise<boolean> {
  return (await (await forge.connect(repo)).readPermission(post.author)) === "write";
}

/**
 * Returns the thread that opened this pull request. Someone who cannot see that thread may still work in it if the forge
 * lets them write, because a run from a forge is given nothing private.
 */
async function threadThatOpened({ db, actor }: Context, mention: Mention): Promise<Placement | undefined> {
  const [repo, { number }] = [mention.hosted.repo.name, mention.issue];
  // Pull requests from 0.1.0 are only in their runs' records.
  const run = { ...WRITING_RUNS, repo, thread: { branchOwnerId: null } };
  const where = { type: "pull_request", data: { path: ["number"], equals: number }, run };
  const opened = await db.pullRequest.findUnique({ where: { repo_number: { repo, number } } });
  const events = opened
    ? []
    : await db.event.findMany({ where, select: { data: true, run: { select: { threadId: true } } } });
  const threadId =
    opened?.threadId ?? events.find(({ data }) => ((data as { repo?: string }).repo ?? repo) === repo)?.run.threadId;
  if (!threadId) return undefined;
  const isVisible = (await db.run.count({ where: { threadId, AND: [visibleRuns(actor), WRITING_RUNS] } })) > 0;
  if (!isVisible && !(await mayWriteOnForge(mention))) return undefined;
  return opened ? placementOf(db, mention.hosted, opened) : { thread: threadId, isInvited: true };
}

/** Returns the thread that works on the author's own branch, if the author is asking and may have one. */
async function threadOfAuthor(context: Context, mention: Mention, agent: Agent): Promise<Placement | undefined> {
  const { hosted, issue, post } = mention;
  if (issue.author?.id !== post.author.id) return undefined;
  const origin = originFor(hosted, issue, "branch");
  const exists = (await context.db.thread.count({ where: { originKey: keyOfOrigin(origin) } })) > 0;
  if (agent.identity !== "write") return exists ? { origin } : undefined;
  const remote = await hosted.forge.connect(hosted.repo);
  const { head, base, isOpen, isFromFork } = await remote.getPull(issue.number);
  if (!isOpen || isFromFork || !(await mayWriteOnForge(mention))) return undefined;
  // Anyone can open a pull request from a protected branch, and the bot may be allowed to push where they are not.
  if (await remote.isProtected(head.branch)) return undefined;
  // The default branch is nobody's own, and the repo's rules are read from it.
  const { defaultBranch } = await refreshMirror(context, hosted.repo);
  if (head.branch === defaultBranch) return undefined;
  return {
    origin,
    existingBranch: { branch: head.branch, base: base.branch, defaultBranch, branchOwnerId: context.actor.id },
  };
}

/**
 * Chooses where a mention goes. A run that was started elsewhere accepts no messages from a forge. A read-only request
 * pushes nothing, so it uses another thread instead of waiting.
 */
export async function chooseThread(context: Context, mention: Mention, agent: Agent): Promise<Placement> {
  const { hosted, issue } = mention;
  async function isFree({ thread: id, origin }: Placement): Promise<boolean> {
    if (agent.identity === "write") return true;
    const thread: Prisma.ThreadWhereInput = id ? { id } : { originKey: origin && keyOfOrigin(origin) };
    const where = { thread, parentId: null, endedAt: null, audience: { not: "forge" as const } };
    return (await context.db.run.count({ where })) === 0;
  }
  // A review gets its own thread, so that it does not wait for the thread's coding run.
  const isReview = issue.isPull && agent.base === "review";
  const usual = { origin: originFor(hosted, issue, isReview ? "review" : undefined) };
  const onBranch =
    issue.isPull &&
    !isReview &&
    ((await threadThatOpened(context, mention)) ?? (await threadOfAuthor(context, mention, agent)));
  if (onBranch && (await isFree(onBranch))) return onBranch;
  return (await isFree(usual)) ? usual : { origin: originFor(hosted, issue, "aside") };
}
