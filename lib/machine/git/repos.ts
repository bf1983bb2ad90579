import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import type { Context } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { notOneOf } from "#core/suggest.ts";
import { maySeeRepo, notAdmittedError, visibleRepos } from "#platform/access/repo-rights.ts";
import { repoAccess } from "#platform/config/blocks/access.ts";
import { repoSettingsSchema } from "#platform/config/blocks/environment.ts";
import type { RepoConfig } from "#platform/config/blocks/repos.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { isLocal } from "./address.ts";

export interface Repo extends RepoConfig {
  /** The repo's name in the config, or its absolute path if the local admin gave one. */
  name: string;
  /** Set for a submodule that is not registered. git gets these variables in place of any credential. */
  anonymousEnv?: Record<string, string>;
}

/** Where repos are registered. `db` may be a transaction. */
export type RepoSources = Pick<Services, "config"> & { db: DbClient };

export function expandPath(base: string, path: string): string {
  return path.startsWith("~/") ? join(homedir(), path.slice(2)) : resolve(base, path);
}

function configuredRepos({ config }: RepoSources): Repo[] {
  const { repos, folder } = config.current;
  return Object.entries(repos).map(([name, repo]) => ({
    ...repo,
    name,
    url: isLocal(repo.url) ? expandPath(folder, repo.url) : repo.url,
  }));
}

/** Returns the repos in config.yaml, then those stored by `repos add`. If both have a name, config.yaml wins. */
export async function listRepos(services: RepoSources): Promise<Repo[]> {
  const configured = configuredRepos(services);
  const stored = await services.db.repo.findMany({
    where: { name: { notIn: configured.map(({ name }) => name) } },
    orderBy: { name: "asc" },
  });
  return [
    ...configured,
    ...stored.map(({ name, url, description, tokenEnv, setup, settings, access }) => ({
      ...repoSettingsSchema.parse(JSON.parse(settings ?? "{}")),
      name,
      url,
      description: description ?? undefined,
      tokenEnv: tokenEnv ?? undefined,
      setup: setup ?? undefined,
      access: access === null ? undefined : repoAccess.parse(access),
    })),
  ];
}

/** Returns the repos that the user may see. Anything that shows or suggests repos must start from this list. */
export async function listVisibleRepos(context: Context): Promise<Repo[]> {
  return visibleRepos(context.actor, await listRepos(context));
}

/** Looks up a repo by the name stored on a run or thread, without checking access. */
export async function getRepo(services: Services, name: string): Promise<Repo> {
  if (isAbsolute(name)) return { name, url: name };
  const repos = Object.hasOwn(services.config.current.repos, name)
    ? configuredRepos(services)
    : await listRepos(services);
  const found = repos.find((repo) => repo.name === name);
  if (!found) throw new AppError("invalid", `${name} is not a repo any more.`);
  return found;
}

/** A repo that the user may not read gives the same error as one that does not exist. */
async function getVisibleRepo(context: Context, name: string): Promise<Repo> {
  const { actor, config, surface } = context;
  if (maySeeRepo(actor, name) && Object.hasOwn(config.current.repos, name)) return getRepo(context, name);
  const repos = await listVisibleRepos(context);
  const found = repos.find((repo) => repo.name === name);
  if (found) return found;
  if (!actor.admin && !actor.repos.admitted) throw notAdmittedError(actor);
  // Other people can read errors on these surfaces, so the message does not list the user's repos.
  if (["github", "gitlab", "gitea", "schedule", "run"].includes(surface))
    throw new AppError("invalid", `${name} is not a repo that ${actor.name} may use`);
  throw new AppError(
    "invalid",
    notOneOf(
      name,
      "a repo",
      "repos",
      repos.map((repo) => repo.name),
    ),
  );
}

/** Looks up the repo that a user named in a request, by name or by path. */
export async function getNamedRepo(context: Context, nameOrPath: string): Promise<Repo> {
  if (!/^[./~]/.test(nameOrPath)) return getVisibleRepo(context, nameOrPath);
  if (!context.actor.local)
    throw new AppError("forbidden", "Only the admin at the server's own terminal may name a path as the repo.");
  const path = expandPath(context.cwd ?? "/", nameOrPath);
  if (![".git", "HEAD"].some((name) => existsSync(join(path, name))))
    throw new AppError("invalid", `${path} is not the top of a git repo.`);
  return getRepo(context, realpathSync(path));
}
