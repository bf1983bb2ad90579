import { AppError } from "#core/errors.ts";
import type { EventData } from "#core/events.ts";
import { notOneOf } from "#core/suggest.ts";
import { originOf, readsStrangers } from "#engine/runs/origin.ts";
import type { ToolContext } from "#engine/tools/tool.ts";
import { isSameName } from "#features/forges/address.ts";
import { nameOfPlace } from "#features/forges/repos.ts";
import type { Place } from "#machine/git/forge-data.ts";
import type { Repo } from "#machine/git/repos.ts";
import { listReposWithRules } from "#machine/git/rights.ts";
import { loadAudience } from "#platform/access/audience.ts";
import { reloadActor } from "#platform/access/changes.ts";
import { mayUseRepo } from "#platform/access/repo-rights.ts";
import { WRITING_RUNS } from "#platform/db/run-row.ts";

/**
 * Throws if work requested on a forge tries to post outside its own issue or pull requests. Anyone can write in an
 * issue, and could otherwise talk the agent into posting elsewhere.
 */
export async function requireMayPost({ db, run }: ToolContext, repo: Repo, { number, isPull }: Place): Promise<void> {
  const { id, threadId } = run;
  const origin = await originOf(db, threadId);
  if (!origin && (await loadAudience(db, id)) !== "forge") return;
  // Reviews also record a `pull_request` event, for pull requests that they did not open.
  const where = { type: "pull_request", run: { threadId, ...WRITING_RUNS } };
  const opened = await db.event.findMany({ where, select: { data: true, run: { select: { repo: true } } } });
  const allowed = opened
    .map(({ data, run: opener }) => ({ repo: opener.repo, ...(data as EventData["pull_request"]), isPull: true }))
    .filter((pull) => pull.repo === repo.name)
    .map((pull): Place => pull);
  if (origin?.kind === "forge") allowed.push({ number: origin.number, isPull: origin.type === "pull" });
  if (allowed.some((place) => place.number === number && (isPull ?? place.isPull) === place.isPull)) return;
  if (origin?.kind === "trigger")
    throw new AppError("forbidden", "A trigger began this work, so it may post only on pull requests that it opened.");
  const places = [...new Set(allowed.map(nameOfPlace))].join(" and ");
  throw new AppError("forbidden", `This work was asked for on a forge, so it may post only on ${places}.`);
}

/**
 * Returns the repos that a run's tools may read. Tool output goes into the record, which anyone who can read the
 * thread's repo can see. So a repo with access lists is reachable only from its own threads.
 */
async function reachableRepos(context: ToolContext, isOwn: (repo: Repo) => boolean): Promise<Repo[]> {
  const { run, forges } = context;
  const [requester, repos] = await Promise.all([reloadActor(context, run.requester), listReposWithRules(context)]);
  return repos.filter(
    (repo) =>
      forges.isConnected(repo) &&
      mayUseRepo(requester, repo.name, "read", run.channelId) &&
      (isOwn(repo) || repo.rules.length === 0),
  );
}

/** Returns the repo that a tool call names, or else the run's own repo. */
export async function repoForTool(context: ToolContext, named?: string): Promise<Repo> {
  const { db, run, forges, workspace } = context;
  const { repo: threadRepo } = await db.thread.findUniqueOrThrow({ where: { id: run.threadId } });
  const isOwn = ({ name }: Repo): boolean =>
    name === threadRepo || !!workspace?.checkouts.some(({ mirror }) => mirror.repo.name === name);
  const repos = await reachableRepos(context, isOwn);
  const wanted = named ?? run.repo ?? threadRepo ?? (repos.length === 1 ? repos[0]?.name : undefined);
  const names = repos.map(({ name }) => name);
  if (names.length === 0) throw new AppError("forbidden", "There is no repo on a forge that this run may read.");
  if (wanted === undefined) throw new AppError("invalid", `Name the repo: one of ${names.join(", ")}.`);
  const repo =
    repos.find(({ name }) => name === wanted) ??
    repos.find((candidate) => isSameName(forges.of(candidate)?.fullNameOf(candidate), wanted));
  if (!repo)
    throw new AppError("forbidden", notOneOf(wanted, "a registered repo on a forge", "registered ones", names));
  // Anyone can write in an issue, and the reply is posted there.
  if (!isOwn(repo) && (await readsStrangers(context, run.threadId)))
    throw new AppError(
      "forbidden",
      `This thread takes text from outside the team, so it may read only its own repo${threadRepo ? `, ${threadRepo}` : ""}.`,
    );
  return repo;
}
