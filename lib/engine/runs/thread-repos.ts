// What a request can say about its thread's repos: the base branch, more repos, and uncommitted work to start from.
import { isAbsolute, posix } from "node:path";
import type { Context } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { isUnder, otherRepoPath } from "#core/paths.ts";
import type { Services } from "#core/services.ts";
import { findBaseBranch } from "#machine/git/base-branch.ts";
import { localPathOf } from "#machine/git/local-push.ts";
import { getNamedRepo, getRepo, type Repo } from "#machine/git/repos.ts";
import { readUncommittedWork, type UncommittedWork } from "#machine/git/uncommitted.ts";
import { loadAudience } from "#platform/access/audience.ts";
import { requireRepo } from "#platform/access/repo-rights.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Run, ThreadRepo } from "#platform/db/generated/client.ts";
import { presetOf } from "#platform/db/run-row.ts";
import { originOf } from "./origin.ts";
import { MAX_OTHER_REPOS, type RunOptions, type RunRequest } from "./request.ts";

export interface OtherRepo {
  repo: string;
  base?: string;
}

export interface RepoChoices {
  base?: string;
  others: OtherRepo[];
  work?: UncommittedWork;
}

/** Where a request or a tool call would add a repo. */
export interface RepoPlace extends Pick<RunOptions, "audience" | "origin"> {
  threadId: string;
  channelId?: string | null;
  /** The thread's main repo. */
  repo: string;
}

/** Whether a thread may hold more repos. One that outsiders write to or read must not, or it could leak their code. */
export async function mayHoldOtherRepos(db: DbClient, place: Omit<RepoPlace, "repo">): Promise<boolean> {
  return (place.audience ?? "thread") === "thread" && !place.origin && !(await originOf(db, place.threadId));
}

/** Looks up a repo that a person or a model named as one more for a thread, and checks that it may be added. */
export async function getOtherRepo(context: Context, place: RepoPlace, name: string): Promise<Repo> {
  if (!(await mayHoldOtherRepos(context.db, place)))
    throw new AppError(
      "forbidden",
      "This thread began outside the team, or its replies go to a forge, so it works in one repo only.",
    );
  const repo = await getNamedRepo(context, name);
  requireRepo(context.actor, repo.name, "read", place.channelId);
  return repo;
}

/** Like `getOtherRepo`, and also checks the base that was named for it. */
export async function chooseOtherRepo(
  context: Context,
  place: RepoPlace,
  name: string,
  base?: string,
): Promise<OtherRepo> {
  const repo = await getOtherRepo(context, place, name);
  if (repo.name !== place.repo && repo.url === (await getRepo(context, place.repo)).url)
    throw new AppError("invalid", `${repo.name} is another name for ${place.repo}, which this thread already has.`);
  return { repo: repo.name, base: base && (await findBaseBranch(context, repo, base)) };
}

async function takeUncommittedWork(context: Context, repo: Repo, base?: string): Promise<UncommittedWork> {
  const path = localPathOf(repo.url);
  if (!path || !context.actor.local)
    throw new AppError(
      "invalid",
      "--uncommitted works only at the server's own terminal, with a repo on that machine, as in --repo .",
    );
  const work = await readUncommittedWork(context, path);
  if (base && base !== work.branch)
    throw new AppError("invalid", `The uncommitted work is on ${work.branch}, so the base cannot be ${base}.`);
  return work;
}

/** Checks what a request says about its thread's repos. This may ask their hosts, so call it outside a transaction. */
export async function chooseRepos(
  context: Context,
  request: RunRequest,
  { repo: name, ...place }: Omit<RepoPlace, "repo"> & { repo: string | null },
): Promise<RepoChoices> {
  if (!request.base && !request.with?.length && !request.uncommitted) return { others: [] };
  if (!name)
    throw new AppError(
      "invalid",
      'A base, more repos and uncommitted work all need a main repo. Add --repo, or start with "in <repo>:".',
    );
  const repo = await getRepo(context, name);
  const base = request.base && (await findBaseBranch(context, repo, request.base));
  const work = request.uncommitted ? await takeUncommittedWork(context, repo, base) : undefined;
  const others: OtherRepo[] = [];
  for (const word of request.with ?? []) {
    // A path may have an @ or a comma in it, and a name may not.
    for (const entry of /^[./~]/.test(word) ? [word] : word.split(/\s*,\s*/).filter(Boolean)) {
      const [, other = entry, itsBase] = /^([^./~][^@]*)@(.+)$/.exec(entry) ?? [];
      others.push(await chooseOtherRepo(context, { ...place, repo: name }, other, itsBase));
    }
  }
  return { base: base ?? work?.branch, work, others: others.filter((other) => other.repo !== name) };
}

function requireSameBase(repo: string, base: string | null, named: string | undefined): void {
  if (!named || named === base) return;
  const current = base ? `builds on ${base}` : "has already started";
  throw new AppError("conflict", `This thread's work in ${repo} ${current}. Start a new thread for ${named}.`);
}

async function requireSameStart(db: DbClient, id: string, base: string, work?: UncommittedWork): Promise<void> {
  if (work)
    throw new AppError("conflict", "Only a thread's first request can take uncommitted work along. Start a new one.");
  const thread = await db.thread.findUniqueOrThrow({ where: { id } });
  requireSameBase(thread.repo ?? "", thread.base, base);
}

function listCheckedOut(db: DbClient, threadId: string): Promise<ThreadRepo[]> {
  return db.threadRepo.findMany({
    where: { threadId, hasCheckout: true },
    orderBy: [{ createdAt: "asc" }, { repo: "asc" }],
  });
}

/** Gives a thread a checkout of another repo, from now on. */
export async function storeOtherRepo(db: DbClient, threadId: string, { repo, base }: OtherRepo): Promise<void> {
  const others = (await listCheckedOut(db, threadId)).filter((other) => other.repo !== repo);
  if (others.length >= MAX_OTHER_REPOS)
    throw new AppError("invalid", `A thread may have ${MAX_OTHER_REPOS} repos besides its main one.`);
  const path = otherRepoPath(repo);
  if (posix.normalize(path) !== path || path.endsWith("/"))
    throw new AppError("invalid", `${repo} cannot be a second repo, because its name is not a plain folder name.`);
  const overlaps = (other: string): boolean => isUnder(other, path) || isUnder(path, other);
  const clash = others.find((other) => overlaps(otherRepoPath(other.repo)));
  if (clash) throw new AppError("conflict", `${repo} cannot be at ${path}, because ${clash.repo} is in the way.`);

  const where = { threadId_repo: { threadId, repo } };
  const known = await db.threadRepo.findUnique({ where });
  if (known?.base) requireSameBase(repo, known.base, base);
  // The time keeps the order in which the repos were named.
  const createdAt = new Date(Math.max(Date.now(), Number(others.at(-1)?.createdAt ?? 0) + 1));
  const create = { threadId, repo, base, hasCheckout: true, createdAt };
  await db.threadRepo.upsert({ where, create, update: { base, hasCheckout: true } });
}

/** Stores the choices for a run that is about to be inserted. The caller holds the thread's lock. */
export async function storeRepoChoices(
  tx: DbClient,
  threadId: string,
  { base, work, others }: RepoChoices,
): Promise<void> {
  for (const other of others) await storeOtherRepo(tx, threadId, other);
  if (!base) return;
  const hasStarted = (await tx.run.count({ where: { threadId, branch: { not: null } } })) > 0;
  if (hasStarted) return requireSameStart(tx, threadId, base, work);
  await tx.thread.update({ where: { id: threadId }, data: { base } });
  await tx.startingWork.deleteMany({ where: { threadId } });
  if (work?.patch.length) await tx.startingWork.create({ data: { threadId, commit: work.commit, patch: work.patch } });
}

/** Refuses a follow-up that would change a live run's repos, or that would steer it in one that its sender may not write. */
export async function checkFollowUpRepos(
  context: Context,
  request: RunRequest,
  options: RunOptions,
  live: Run,
): Promise<void> {
  const { db, actor } = context;
  const { threadId, channelId, repo } = live;
  const { base, work, others } = await chooseRepos(context, request, { ...options, threadId, channelId, repo });
  if (base) await requireSameStart(db, threadId, base, work);
  if (others.length === 0 && actor.id === live.requesterId) return;
  const held = live.audience === "thread" ? await listCheckedOut(db, threadId) : [];
  const added = others.find((other) => !held.some((known) => known.repo === other.repo));
  if (added)
    throw new AppError("conflict", `${live.id} is under way. Ask it to add ${added.repo}, or wait until it has ended.`);
  if (actor.id === live.requesterId) return;
  for (const other of held) requireRepo(actor, other.repo, presetOf(live).identity, channelId);
}

/** Returns the repos that a run checks out besides its own. A child run in another repo gets only that one. */
export async function listOtherRepos({ db }: Services, run: Pick<Run, "id" | "threadId" | "repo">): Promise<string[]> {
  const held = await db.threadRepo.findMany({
    where: { threadId: run.threadId, hasCheckout: true, thread: { repo: run.repo } },
    orderBy: [{ createdAt: "asc" }, { repo: "asc" }],
  });
  return held.length > 0 && (await loadAudience(db, run.id)) === "thread" ? held.map(({ repo }) => repo) : [];
}

/** Returns the request fields that give a new thread the same base and repos as this one. */
export async function repoFieldsOf(db: DbClient, threadId: string): Promise<Pick<RunRequest, "base" | "with">> {
  const { base, defaultBranch } = await db.thread.findUniqueOrThrow({ where: { id: threadId } });
  const others = (await listCheckedOut(db, threadId)).map((other) =>
    isAbsolute(other.repo) || !other.base || other.base === other.defaultBranch
      ? other.repo
      : `${other.repo}@${other.base}`,
  );
  return { base: base && base !== defaultBranch ? base : undefined, with: others };
}
