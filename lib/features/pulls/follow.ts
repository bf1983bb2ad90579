// Looks at one pull request: stores how it stands, and starts the round that it is owed.
import { LRUCache } from "lru-cache";
import { toAppError } from "#core/http.ts";
import type { Services } from "#core/services.ts";
import { requestStop } from "#engine/runs/control.ts";
import { unless } from "#features/forges/adapter.ts";
import { openRepo } from "#features/forges/repos.ts";
import { unlessUnchanged } from "#features/forges/unchanged.ts";
import { INBOX_CHANGED } from "#features/inbox/topics.ts";
import { HEADS } from "#machine/git/constants.ts";
import { type Mirror, refreshMirror } from "#machine/git/mirror.ts";
import type { Repo } from "#machine/git/repos.ts";
import { freeWorkspaces } from "#machine/workspace/housekeeping.ts";
import type { Prisma, PullRequest } from "#platform/db/generated/client.ts";
import { transaction } from "#platform/db/transaction.ts";
import {
  type Feedback,
  findConflicts,
  readFeedback,
  roundForChecks,
  roundForComments,
  roundForConflict,
} from "./causes.ts";
import { CHECKS_START_MS, stateOfChecks } from "./checks.ts";
import { endDraftIfPassed } from "./draft.ts";
import { updateEvidence } from "./evidence.ts";
import { columnsOf, FORGE_DUE, isFollowed, liveRunsOf } from "./following.ts";
import { type Pace, quietUntil } from "./pace.ts";
import { linkRelated } from "./related.ts";
import { type Followed, hasGivenUp, startRound } from "./round.ts";

/** Comments that are this close together belong to one review. */
const SETTLE_MS = 4000;
const MAX_QUICK_LOOKS = 10;

async function update({ db }: Services, row: PullRequest, data: Partial<PullRequest>): Promise<void> {
  // Another node may have seen the merge since this one asked the forge.
  const state = data.state === "open" ? { not: "merged" as const } : undefined;
  await db.pullRequest.updateMany({ where: { repo: row.repo, number: row.number, state }, data });
  Object.assign(row, data);
}

async function lookAgainIn({ db, bus }: Services, { repo, number }: PullRequest, ms: number): Promise<void> {
  const dueAt = new Date(Date.now() + ms);
  const { count } = await db.pullRequest.updateMany({ where: { repo, number, dueAt: { gt: dueAt } }, data: { dueAt } });
  if (count > 0) setTimeout(() => bus.publish(FORGE_DUE), ms + 10).unref();
}

const headsAwaited = new LRUCache<string, number>({ max: 1000 });

/** A forge takes a moment to notice a push. If it takes longer, the usual polls are enough. */
async function awaitForge(services: Services, row: PullRequest, head: string): Promise<void> {
  const tries = (headsAwaited.get(head) ?? 0) + 1;
  headsAwaited.set(head, tries);
  if (tries <= MAX_QUICK_LOOKS) await lookAgainIn(services, row, SETTLE_MS);
}

/** Whether a run that may push to the pull request's branch is live, or has been since the given time. */
async function isBusy({ db }: Services, row: PullRequest, since?: Date): Promise<boolean> {
  const ended = since ? [{ ...liveRunsOf(row), endedAt: { gt: since } }] : [];
  return (await db.run.count({ where: { OR: [liveRunsOf(row), ...ended] } })) > 0;
}

/** Stops the pull request's live round. Once the thread is idle and has no other open one, frees its workspaces. */
async function endFollowing(services: Services, row: PullRequest): Promise<void> {
  const { db } = services;
  const { repo, number } = row;
  const about: Prisma.EventWhereInput[] = [
    { data: { path: ["repo"], equals: repo } },
    { data: { path: ["number"], equals: number } },
  ];
  const round = await db.run.findFirst({
    where: { ...liveRunsOf(row), stop: null, events: { some: { type: "pull_round", AND: about } } },
  });
  if (round)
    await transaction(services, (tx) =>
      requestStop(services, tx, round.id, { mode: "hard", by: `pull request #${number}` }),
    );
  if (await isBusy(services, row)) return;
  const { threadId, branch } = row;
  if ((await db.pullRequest.count({ where: { threadId, state: "open" } })) === 0)
    for (const { id } of await db.thread.findMany({
      where: { OR: [{ id: threadId }, { branch }] },
      select: { id: true },
    }))
      freeWorkspaces(services, id);
  await update(services, row, { dueAt: null });
}

/** Returns true if comments are owed a round, whether it has been started or more comments are awaited. */
async function answerComments(followed: Followed): Promise<boolean> {
  const { services, row, pull } = followed;
  let feedback: Feedback[] = [];
  await unlessUnchanged(`comments ${row.repo} ${row.number}`, pull.updatedAt, async () => {
    feedback = await readFeedback(followed);
    return feedback.length === 0;
  });
  const round = roundForComments(followed, feedback);
  if (!round) return false;
  const age = Date.now() - (feedback.at(-1)?.post.createdAt.getTime() ?? 0);
  // The forge's clock may be ahead of ours.
  if (Math.abs(age) < SETTLE_MS) await lookAgainIn(services, row, SETTLE_MS - age);
  else await startRound(followed, round);
  return true;
}

/** One pass over the pull requests that are due. It fetches each repo once, however many of them are open there. */
export interface Pass {
  startedAt: Date;
  signal: AbortSignal;
  mirrors: Map<string, Promise<Mirror>>;
  pace: Pace;
}

async function look(services: Services, repo: Repo, row: PullRequest, pass: Pass): Promise<void> {
  const { signal, mirrors } = pass;
  // This is read first, so that nothing below describes the branch as it was before a run's last push. A run that has
  // ended since the pass began may have pushed after the fetch. Its end has made the pull request due again.
  const wasBusy = await isBusy(services, row, pass.startedAt);
  const opened = await openRepo(services, repo, signal);
  const pull = await opened.remote.getPull(row.number);
  const ofNewHead = pull.isOpen && pull.head.commit !== row.head && { headAt: new Date(), checks: "running" as const };
  await update(services, row, { ...columnsOf(pull), ...ofNewHead, problem: null });
  if (!pull.isOpen) return endFollowing(services, row);
  // Another node may have written the body at the same moment as the one that added the links.
  await linkRelated(services, row, pull.body);
  if (wasBusy) return updateEvidence(services, row, pull);
  const followed = { services, opened, row, pull };

  const fetching = mirrors.get(repo.name) ?? refreshMirror(services, repo, signal);
  mirrors.set(repo.name, fetching);
  const mirror = await fetching;
  const [head, baseHead] = [pull.head, pull.base].map(({ branch }) => mirror.refs.get(HEADS + branch));
  if (!head || !baseHead) return;
  if (head !== pull.head.commit) return awaitForge(services, row, head);
  await updateEvidence(services, row, pull, head);
  // Comments and checks are still answered if git cannot try the merge, as an old one cannot.
  const conflicts = await findConflicts(mirror, head, baseHead).catch(async (error) => {
    await update(services, row, { problem: `Conflicts cannot be looked for. ${toAppError(error).message}` });
    return [];
  });
  const results = await unless(["forbidden"], opened.remote.readChecks(head, row.number));
  const age = Date.now() - row.headAt.getTime();
  await update(services, row, {
    checks: results ? stateOfChecks(results, age) : "unknown",
    hasConflict: conflicts.length > 0,
  });
  if (results?.checks.length === 0 && age < CHECKS_START_MS) await lookAgainIn(services, row, CHECKS_START_MS - age);
  await endDraftIfPassed(services.db, opened.remote, row, pull);
  const dueAt = quietUntil(row, pull.updatedAt, pass.pace);
  // Something may have made it due again since it was claimed.
  const claim = { repo: row.repo, number: row.number, dueAt: row.dueAt };
  if (dueAt) await services.db.pullRequest.updateMany({ where: claim, data: { dueAt } });

  if (!isFollowed(opened.forge, row) || (await hasGivenUp(followed)) || (await answerComments(followed))) return;
  const round =
    (await roundForConflict(followed, conflicts)) ??
    (results && row.checks === "failed" ? await roundForChecks(followed, results, baseHead) : undefined);
  if (round) await startRound(followed, round);
}

const readinessOf = ({ state, isDraft, checks, hasConflict }: PullRequest): string =>
  [state, isDraft, checks, hasConflict].join();

/** Never throws for a fault of the forge's, which is stored on the row until a later look succeeds. */
export async function followPull(services: Services, repo: Repo, row: PullRequest, pass: Pass): Promise<void> {
  const before = readinessOf(row);
  await look(services, repo, row, pass).catch((error) =>
    pass.signal.aborted ? undefined : update(services, row, { problem: toAppError(error).message }),
  );
  if (readinessOf(row) !== before) services.bus.publish(INBOX_CHANGED);
}
