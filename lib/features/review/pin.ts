import { AppError, messageOf } from "#core/errors.ts";
import { warning } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import { closestMatch } from "#core/suggest.ts";
import type { RunFacts } from "#engine/runs/attempt/attempt.ts";
import { widenAudience } from "#engine/runs/audience.ts";
import type { AttemptContext } from "#engine/runs/hooks.ts";
import { pullOfOrigin } from "#engine/runs/origin.ts";
import { toLink } from "#features/pulls/open.ts";
import { HEADS } from "#machine/git/constants.ts";
import { fetchPull } from "#machine/git/forge.ts";
import type { Pull } from "#machine/git/forge-data.ts";
import { git } from "#machine/git/git.ts";
import { branchNames, type Mirror } from "#machine/git/mirror.ts";
import type { Repo } from "#machine/git/repos.ts";
import type { ThreadMirror } from "#machine/git/thread-branches.ts";
import { findLatestEvent } from "#platform/record/read.ts";
import { readChange } from "./change.ts";
import { type PinnedReview, pinnedEvents } from "./events.ts";
import { ambiguousBranches, type Branches, branchNotFound, parseReviewSubject, type Subject } from "./subject.ts";

function branchesOf({ refs, defaultBranch }: Mirror): Branches {
  return { names: new Set(branchNames(refs)), defaultBranch };
}

/** Returns what a thread is about: what its last run reviewed, its own branch, or the pull request that it began on. */
async function subjectOfThread({ db }: Services, run: RunFacts, mirror: Mirror): Promise<Subject | undefined> {
  const where = { threadId: run.threadId, parentId: null, id: { lt: run.id } };
  const last = await db.run.findFirst({ where, orderBy: { id: "desc" }, select: { id: true } });
  const before = last && (await findLatestEvent(db, last.id, "review_pinned"));
  if (before?.change)
    return before.pull ? { pull: before.pull.number } : { branch: before.branch, base: before.change.baseBranch };
  if (run.branch && mirror.refs.has(HEADS + run.branch)) return { branch: run.branch };
  const pull = await pullOfOrigin(db, run.threadId);
  return pull ? { pull } : undefined;
}

async function isPath({ folder, head }: Mirror, path: string): Promise<boolean> {
  return (await git(folder, ["ls-tree", head, "--", path]).catch(() => "")).length > 0;
}

async function subjectOf(services: Services, run: RunFacts, mirror: Mirror): Promise<Subject> {
  const given = await findLatestEvent(services.db, run.id, "review_requested");
  if (given) return given.subject;
  const pull = !run.parentId && (await pullOfOrigin(services.db, run.threadId));
  if (pull && !mirror.refs.has(HEADS + run.branch)) return { pull };
  const branches = branchesOf(mirror);
  const requested = parseReviewSubject(run.request, branches);
  if (!requested.guess && (requested.branch ?? requested.pull)) return requested;
  const threadSubject = await subjectOfThread(services, run, mirror);
  // The unknown word may be the path of a new file on the thread's branch. So if the thread has a subject, treat the
  // word as a branch name only when it is close to a real one.
  const mayBeBranch = requested.unknown && (!threadSubject || closestMatch(requested.unknown, [...branches.names]));
  if (requested.unknown && mayBeBranch && !(await isPath(mirror, requested.unknown)))
    throw branchNotFound(requested.unknown, branches);
  if (threadSubject) return { ...threadSubject, base: requested.base ?? threadSubject.base };
  if (requested.unclear) throw ambiguousBranches(requested.unclear);
  return requested.pull && !services.forges.isConnected(mirror.repo) ? {} : requested;
}

/** A link's path starts with the forge's own, if that is not at the top of its host. */
const isLinkTo = (fullName: string | undefined, path: string): boolean =>
  `/${path}`.toLowerCase().endsWith(`/${fullName}`.toLowerCase());

async function pullOf({ forges, attempt }: AttemptContext, repo: Repo, subject: Subject): Promise<Pull | undefined> {
  const remote = forges.isConnected(repo) ? await forges.connect(repo, attempt.signal) : undefined;
  if (subject.pull) {
    if (!remote) throw new AppError("invalid", "This repo is not connected to a forge. Name a branch to review.");
    if (subject.fullName && !isLinkTo(forges.of(repo)?.fullNameOf(repo), subject.fullName))
      throw new AppError("invalid", `That pull request is in ${subject.fullName}, which is not this thread's repo.`);
    return remote.getPull(subject.pull);
  }
  if (!remote || !subject.branch) return undefined;
  return remote.findPull(subject.branch).catch(async (error) => {
    await attempt.record(warning(`Reviewing the branch without its pull request. ${messageOf(error)}`));
    return undefined;
  });
}

async function pin(context: AttemptContext, mirror: ThreadMirror, ref: string | null): Promise<PinnedReview> {
  const { run, attempt } = context;
  const subject = await subjectOf(context, run, mirror);
  const isWhole = !subject.pull && (subject.branch ?? mirror.base) === mirror.defaultBranch;
  if (isWhole && !subject.base) return { branch: mirror.defaultBranch, head: ref ?? mirror.head };

  const pull = await pullOf(context, mirror.repo, subject);
  const branch = subject.branch ?? pull?.head.branch ?? mirror.base;
  const tip = subject.pull
    ? await fetchPull(context, mirror, subject.pull, attempt.signal)
    : mirror.refs.get(HEADS + branch);
  if (!tip) throw branchNotFound(branch, branchesOf(mirror));
  const pinned = { branch, head: ref ?? tip, pull: pull && toLink(pull) };

  const base = subject.base ?? pull?.base.branch ?? (branch === mirror.base ? mirror.defaultBranch : mirror.base);
  // A merged pull request's base branch already contains the change, so compare with the recorded base commit.
  const commit = pull && !pull.isOpen && !subject.base ? pull.base.commit : mirror.refs.get(HEADS + base);
  if (!commit) throw new AppError("not_found", `There is no branch ${base} to compare with.`);
  return { ...pinned, change: await readChange(mirror.folder, pinned, { branch: base, commit }) };
}

/** Decides and records what a review covers, once per run. Returns the commit to check out. */
export async function pinReview(context: AttemptContext, mirror: ThreadMirror, ref: string | null): Promise<string> {
  const { run, attempt } = context;
  const known = await findLatestEvent(context.db, run.id, "review_pinned");
  // The run may be resuming on a node whose mirror lacks the pull request's commits.
  if (known?.pull) await fetchPull(context, mirror, known.pull.number, attempt.signal);
  const pinned = known ?? (await pin(context, mirror, ref));
  if (!known) await attempt.record(...pinnedEvents(pinned));
  // Widen the audience, because the verdict will be posted on the pull request.
  if (pinned.pull) await widenAudience(context.db, run.id);
  return pinned.head;
}
