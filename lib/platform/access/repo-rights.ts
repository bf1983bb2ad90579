import type { Actor, RepoRights } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import type { User } from "#platform/db/generated/client.ts";

export type RepoUser = Pick<User, "id" | "name" | "admin" | "admitted"> & { groups: readonly string[] };

export type RepoLevel = "read" | "write";

export const NO_REPOS: RepoRights = { admitted: false, read: [], write: [], inChannels: [], hidden: [] };

/** Whether the actor may use a repo from this channel. Only admins may use a local path or a removed repo. */
export function mayUseRepo(actor: Actor, repo: string, level: RepoLevel, channelId?: string | null): boolean {
  if (actor.admin || actor.repos[level].includes(repo)) return true;
  return actor.repos.inChannels.some((entry) => entry.repo === repo && entry.channelId === channelId);
}

/** Whether the actor may know that a repo exists. */
export function maySeeRepo(actor: Actor, repo: string): boolean {
  return mayUseRepo(actor, repo, "read") || actor.repos.inChannels.some((entry) => entry.repo === repo);
}

export function visibleRepos<Repo extends { name: string }>(actor: Actor, repos: readonly Repo[]): Repo[] {
  return repos.filter(({ name }) => maySeeRepo(actor, name));
}

/** The access that an agent with this identity needs. */
export const requiredRepoLevel = (identity: string): RepoLevel => (identity === "write" ? "write" : "read");

/** The error is the same whether or not the repo exists, so that it reveals no repo names. */
export function notAdmittedError({ name }: Actor): AppError {
  return new AppError(
    "forbidden",
    `You may use only the repo that an admin has set for the Slack channel where you ask. For more, ask an admin to run \`users admit ${name}\`.`,
  );
}

/** Refuses a run in a repo that the actor may not use. The refusal names the repo only to someone who may read it. */
export function requireRepo(actor: Actor, repo: string | null, identity: string, channelId?: string | null): void {
  if (repo === null || mayUseRepo(actor, repo, requiredRepoLevel(identity), channelId)) return;
  if (!actor.repos.admitted) throw notAdmittedError(actor);
  if (!maySeeRepo(actor, repo))
    throw new AppError(
      "forbidden",
      "You do not have access to the repo that this request would work in. Ask an admin.",
    );
  throw new AppError(
    "forbidden",
    `You may read ${repo} but not write to it. Use an agent that only reads, such as agent:explore, or ask an admin for write access.`,
  );
}

/** The identities of the repos that the actor may not read. Project memories are filed under these. */
export function hiddenIdentities({ repos }: Actor): string[] {
  return repos.hidden.flatMap(({ identity }) => identity ?? []);
}

/** Whether this is a registered repo that the actor may not know of. */
export function isHiddenRepo({ repos }: Actor, repo: string | null | undefined): boolean {
  return repos.hidden.some(({ name }) => name === repo);
}

/** Returns a filter for rows whose `repo` is null or not in the list. */
export function outsideRepos(repos: string[]): { NOT?: { repo: { in: string[]; not: null } } } {
  return repos.length > 0 ? { NOT: { repo: { in: repos, not: null } } } : {};
}
