import { type Actor, hasGrant } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import type { Prisma, Run } from "#platform/db/generated/client.ts";
import { visibleChannels } from "./channels.ts";
import { mayUseRepo, requiredRepoLevel } from "./repo-rights.ts";

/** The repos that are registered, and that the actor may not read from everywhere. */
const restrictedRepos = ({ repos }: Actor): string[] => [
  ...repos.hidden.map(({ name }) => name),
  ...repos.inChannels.map(({ repo }) => repo),
];

/** A thread's runs can quote any repo that it has held, so each of those must be readable too. */
function holdsOnlyReadableRepos(actor: Actor): Prisma.RunWhereInput {
  const withoutRepos = (none: Prisma.ThreadRepoWhereInput): Prisma.RunWhereInput => ({
    thread: { otherRepos: { none } },
  });
  const neverShown = { OR: [{ repo: { in: restrictedRepos(actor) } }, { repo: { startsWith: "/" } }] };
  return {
    OR: [
      withoutRepos({ repo: { notIn: [...actor.repos.read] } }),
      { requesterId: actor.id, ...withoutRepos(neverShown) },
    ],
  };
}

function inReadableRepo(actor: Actor): Prisma.RunWhereInput {
  const { id, repos } = actor;
  const readable = [{ repo: { in: [...repos.read] } }, ...repos.inChannels];
  return {
    OR: [
      ...readable,
      // A thread can get a repo after its first runs. Those runs then need access to that repo too.
      { repo: null, thread: { OR: [{ repo: null }, ...readable] } },
      // A removed repo has no access list, so only the requester sees its runs. Local paths are excluded, because a
      // path may be a clone of any repo.
      { requesterId: id, repo: { notIn: restrictedRepos(actor), not: { startsWith: "/" } } },
    ],
  };
}

/**
 * Returns a filter for the runs that the actor may see. Admins see all. Other users see their own runs and the runs of
 * visible channels and shared threads, in repos that they may read.
 */
export function visibleRuns(actor: Actor): Prisma.RunWhereInput {
  return { ...runsWithVisibleCosts(actor), deleted: false };
}

/** Like `visibleRuns`, but includes the figures that are left of deleted runs. */
export function runsWithVisibleCosts(actor: Actor): Prisma.RunWhereInput {
  if (actor.admin) return {};
  const shared = actor.sharedThreads?.length ? [{ threadId: { in: [...actor.sharedThreads] } }] : [];
  return {
    AND: [
      { OR: [{ requesterId: actor.id }, { channel: { is: visibleChannels(actor) } }, ...shared] },
      inReadableRepo(actor),
      holdsOnlyReadableRepos(actor),
    ],
  };
}

/** The parts of a run that decide who may act on it. */
export type RunAccess = Pick<Run, "requesterId" | "threadId" | "repo" | "channelId" | "preset">;

/** Whether the actor has the access that the run's agent needs in its repo. */
export function mayUseRunRepo(actor: Actor, { repo, channelId, preset }: RunAccess): boolean {
  const { identity } = preset as { identity: string };
  return repo === null || mayUseRepo(actor, repo, requiredRepoLevel(identity), channelId);
}

export const isSharedWith = (actor: Actor, threadId: string): boolean =>
  actor.sharedThreads?.includes(threadId) ?? false;

const mayControlOthers = (actor: Actor, { threadId }: RunAccess): boolean =>
  hasGrant(actor, "runs:write") || isSharedWith(actor, threadId);

export function mayControl(actor: Actor, run: RunAccess): boolean {
  return run.requesterId === actor.id || (mayControlOthers(actor, run) && mayUseRunRepo(actor, run));
}

export function requireControl(actor: Actor, run: RunAccess, verb: string): void {
  if (mayControl(actor, run)) return;
  if (mayControlOthers(actor, run))
    throw new AppError("forbidden", `You need write access to ${run.repo} to ${verb} this run.`);
  throw new AppError("forbidden", `Only the requester, or someone with the runs:write grant, may ${verb} this run.`);
}
