// Decides who may use which repo. The result is stored on the actor.

import { LRUCache } from "lru-cache";
import type { RepoRights } from "#core/command.ts";
import { memoize } from "#core/memoize.ts";
import { NO_REPOS, type RepoUser } from "#platform/access/repo-rights.ts";
import { parseGroupName, type RepoAccess } from "#platform/config/blocks/access.ts";
import { loadOwnerLayers } from "#platform/config/layers.ts";
import type { Config } from "#platform/config/load.ts";
import { resolve } from "#platform/config/resolve.ts";
import { resolveRepoIdentity } from "./repo-identity.ts";
import { listRepos, type Repo, type RepoSources } from "./repos.ts";

export interface RepoWithRules extends Repo {
  /** The same for all addresses of one repo, and for its clones on this machine. */
  identity: string;
  /** A user must satisfy every rule. An open repo has none. */
  rules: RepoAccess[];
}

/** What a forge last said counts for this long, so that access ends if the forge cannot be asked. */
export const FORGE_PERMISSION_LIFETIME_MS = 3_600_000;

/** Finding a local path's identity runs git, so identities are cached until the config is reloaded. */
const identities = memoize(
  (_config: Config) =>
    new LRUCache<string, Promise<string>>({ max: 10_000, memoMethod: (url) => resolveRepoIdentity(url) }),
);

export function cachedRepoIdentity({ config: { current } }: RepoSources, url: string): Promise<string> {
  return identities(current).memo(url);
}

/** Lists repos with their rules. One with no `access` inherits from its other names, so an alias cannot bypass them. */
export async function listReposWithRules(services: RepoSources): Promise<RepoWithRules[]> {
  const repos = await Promise.all(
    (await listRepos(services)).map(async (repo) => ({
      ...repo,
      identity: await cachedRepoIdentity(services, repo.url),
    })),
  );
  const namesakes = Map.groupBy(repos, ({ identity }) => identity);
  return repos.map((repo) => ({
    ...repo,
    rules: repo.access ? [repo.access] : (namesakes.get(repo.identity) ?? []).flatMap(({ access }) => access ?? []),
  }));
}

function isListed(name: string, entries: readonly string[], groups: readonly string[]): boolean {
  return entries.some((entry) => {
    const group = parseGroupName(entry);
    return group === undefined ? entry === name : groups.includes(group);
  });
}

/**
 * Returns each Slack channel's own repo setting. Other channels are skipped: their id is their name, which anyone can
 * claim.
 */
async function reposOfSlackChannels({ db, config }: RepoSources, userId: string): Promise<RepoRights["inChannels"]> {
  const channels = await db.channel.findMany({
    where: { OR: [{ private: false }, { members: { some: { userId } } }] },
  });
  const owners = channels
    .filter(({ id, name }) => id !== name)
    .map(({ id, name }) => ({ scope: "channel" as const, id, name }));
  return (await loadOwnerLayers(db, config.current, owners)).flatMap((layer) => {
    const repo = resolve<string>([layer], "repo")?.value;
    return repo ? { channelId: layer.owner.id, repo } : [];
  });
}

/** Returns what the forges let a user's linked accounts do, by the repo's identity. */
async function loadForgePermissions({ db }: RepoSources, userId: string): Promise<{ repo: string; level: string }[]> {
  const checkedAt = { gt: new Date(Date.now() - FORGE_PERMISSION_LIFETIME_MS) };
  return db.forgePermission.findMany({ where: { account: { userId }, checkedAt } });
}

export async function loadRepoRights(
  services: RepoSources,
  { id, name, admin, admitted, groups }: RepoUser,
): Promise<RepoRights> {
  if (admin) return { ...NO_REPOS, admitted: true };
  const repos = await listReposWithRules(services);
  const onForges = repos.some(({ access }) => access?.forge) ? await loadForgePermissions(services, id) : [];
  const forgeAllows = (identity: string, levels: string[]): boolean =>
    onForges.some(({ repo, level }) => repo === identity && levels.includes(level));
  // A name from Slack is unverified, so it matches an access list only once the user is admitted.
  const allowedBy = (listOf: (rule: RepoAccess) => string[], levels: string[]): string[] =>
    repos
      .filter(
        ({ rules, identity }) =>
          admitted &&
          rules.every((rule) => isListed(name, listOf(rule), groups) || (rule.forge && forgeAllows(identity, levels))),
      )
      .map((repo) => repo.name);
  const read = allowedBy(({ read = [], write = [] }) => [...read, ...write], ["read", "write"]);
  const write = allowedBy(({ write = [] }) => write, ["write"]);

  const isOpen = (wanted: string): boolean => repos.some((repo) => repo.name === wanted && repo.rules.length === 0);
  const inChannels = admitted ? [] : (await reposOfSlackChannels(services, id)).filter(({ repo }) => isOpen(repo));

  const visible = new Set([...read, ...inChannels.map(({ repo }) => repo)]);
  const known = new Set(repos.filter((repo) => visible.has(repo.name)).map(({ identity }) => identity));
  const hidden = repos
    .filter((repo) => !visible.has(repo.name))
    .map((repo) => ({ name: repo.name, identity: known.has(repo.identity) ? undefined : repo.identity }));
  return { admitted, read, write, inChannels, hidden };
}
