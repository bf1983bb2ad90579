// A thread stores its branches, because a local repo's HEAD moves when a user checks out an agent's branch to try it.

import { AppError } from "#core/errors.ts";
import { note, publicWarning } from "#core/events.ts";
import type { Services } from "#core/services.ts";
import type { WorkspaceOwner } from "#machine/workspace/owner.ts";
import { mayUseRepo } from "#platform/access/repo-rights.ts";
import { branchCollides, freeBranchName, looksLikeAgentBranch } from "./branch-name.ts";
import { fetchForRun } from "./early-fetch.ts";
import { git } from "./git.ts";
import { localPathOf } from "./local-push.ts";
import { branchNames, type Mirror, pickDefaultBranch } from "./mirror.ts";

/** A mirror as one thread sees it. Rules, skills and set-up come from its default branch, which is never an agent's. */
export interface ThreadMirror extends Mirror {
  /** The one branch that the thread may push. */
  branch: string;
  /** Whether this run's agent writes, and its requester may write to this repo. */
  mayPush: boolean;
  /** The branch that the thread starts from and proposes to. */
  base: string;
  /** The tip of the base branch. */
  baseHead: string;
}

const tipOf = ({ refs }: Mirror, branch: string): string => refs.get(`refs/heads/${branch}`) ?? "";

/** Finds the base of a thread from 0.1.0, which stored none, from the starting commit in its record. */
async function branchAtStart(
  { db }: Services,
  mirror: Mirror,
  branch: string,
  candidates: string[],
): Promise<string | undefined> {
  const where = { type: "workspace", run: { branch } };
  const event = await db.event.findFirst({ where, orderBy: [{ runId: "asc" }, { seq: "asc" }] });
  const start = (event?.data as { head?: string } | undefined)?.head;
  if (!start) return undefined;
  const args = ["for-each-ref", "--format=%(refname:lstrip=2)", `--contains=${start}`, "refs/heads"];
  const containing = (await git(mirror.folder, args).then(String, () => ""))
    .split("\n")
    .filter((name) => candidates.includes(name));
  return pickDefaultBranch(containing.filter((name) => tipOf(mirror, name) === start)) ?? pickDefaultBranch(containing);
}

/** Returns the repo's default branch. If that is an agent's branch, returns the default that the agent's thread had. */
async function trustedDefault(services: Services, mirror: Mirror): Promise<string> {
  const { db, config } = services;
  const { defaultBranch } = mirror;
  const { branchPrefix } = config.current.git;
  const owner = await db.thread.findFirst({
    where: { branch: defaultBranch, branchOwnerId: null },
    select: { defaultBranch: true },
  });
  if (!owner && !looksLikeAgentBranch(branchPrefix, defaultBranch)) return defaultBranch;

  const names = branchNames(mirror.refs).filter((name) => !looksLikeAgentBranch(branchPrefix, name));
  const threads = await db.thread.findMany({
    where: { branch: { in: names }, branchOwnerId: null },
    select: { branch: true },
  });
  const others = names.filter((name) => !threads.some(({ branch }) => branch === name));
  const found = pickDefaultBranch(
    others,
    owner?.defaultBranch ?? (await branchAtStart(services, mirror, defaultBranch, others)),
  );
  if (found) return found;
  throw new AppError(
    "setup",
    `Every branch of ${mirror.repo.name} is named like an agent's, and a repo's rules are never read from one of those. Create another, such as main.`,
  );
}

type Branches = Record<"branch" | "base" | "defaultBranch", string | null>;

/** Loads a thread's branches in one repo. `replace` returns false if another of its runs changed them first. */
async function loadBranches(
  { db }: Services,
  threadId: string,
  repo: string,
): Promise<{ stored: Branches; isMain: boolean; replace(data: Branches): Promise<boolean> }> {
  const select = { branch: true, base: true, defaultBranch: true };
  const { otherRepos, ...main } = await db.thread.findUniqueOrThrow({
    where: { id: threadId },
    select: { ...select, otherRepos: { where: { repo }, select } },
  });
  const [other] = otherRepos;
  async function replace(data: Branches): Promise<boolean> {
    const { count } = other
      ? await db.threadRepo.updateMany({ where: { threadId, repo, ...other }, data })
      : await db.thread.updateMany({ where: { id: threadId, ...main }, data });
    return count > 0;
  }
  return { stored: other ?? main, isMain: !other, replace };
}

/** Stores the thread's branches in a repo on its first run there, and updates them if the repo has changed. */
async function pinBranches(services: Services, run: WorkspaceOwner, mirror: Mirror): Promise<ThreadMirror> {
  const repo = mirror.repo.name;
  const { stored, isMain, replace } = await loadBranches(services, run.threadId, repo);
  const branches = branchNames(mirror.refs);
  const ifExists = (name: string | null): string | undefined => branches.find((branch) => branch === name);

  // Only a local repo's default branch is pinned. A hosted one's is changed on purpose, and its rules apply at once.
  const pinned = localPathOf(mirror.repo.url) && ifExists(stored.defaultBranch);
  const defaultBranch = pinned || (await trustedDefault(services, mirror));

  const named = stored.branch ?? run.branch ?? "";
  const isNew = stored.defaultBranch === null && named !== `switchboard/${run.threadId}`;
  if (isNew && stored.base && !ifExists(stored.base))
    throw new AppError("invalid", `${repo} has no branch ${stored.base} to use as the thread's base.`);
  const isOwn = !isNew && branches.includes(named);
  const branch = !isOwn && branchCollides(named, branches) ? freeBranchName(named, branches) : named;
  // A new thread starts from what the person has checked out, even if that is another thread's work.
  const base = ifExists(stored.base) ?? (isNew ? mirror.defaultBranch : defaultBranch);

  if (branch !== stored.branch || base !== stored.base || defaultBranch !== stored.defaultBranch) {
    if (!(await replace({ branch, base, defaultBranch }))) return pinBranches(services, run, mirror);
    if (stored.base && stored.base !== base)
      await run.record(
        publicWarning(
          `The thread's base, ${stored.base}, is gone from ${isMain ? "the repo" : repo}. Its base is now ${base}.`,
        ),
      );
  }
  if (branch !== run.branch) {
    const where = { threadId: run.threadId, repo, branch: run.branch, endedAt: null };
    await services.db.run.updateMany({ where, data: { branch } });
    const whose = isMain ? "The thread's branch" : `The thread's branch in ${repo}`;
    if (isMain || branch !== named)
      await run.record(note(`${whose} is ${branch}, because ${run.branch} collides with a branch of the repo.`));
  }
  const head = tipOf(mirror, defaultBranch);
  const mayPush = run.preset.identity === "write" && mayUseRepo(run.requester, repo, "write", run.channelId);
  return { ...mirror, defaultBranch, head, branch, mayPush, base, baseHead: tipOf(mirror, base) };
}

/** Returns the mirror as a new thread would see its default branch. */
export async function onTrustedDefault(services: Services, mirror: Mirror): Promise<Mirror> {
  const defaultBranch = await trustedDefault(services, mirror);
  return { ...mirror, defaultBranch, head: tipOf(mirror, defaultBranch) };
}

/** Fetches a repo, and returns it as the run's thread sees it. */
export async function openThreadMirror(services: Services, run: WorkspaceOwner, repo: string): Promise<ThreadMirror> {
  return pinBranches(services, run, await fetchForRun(services, run, repo));
}
