// Decides where each submodule is fetched from. A .gitmodules file can name any address, so the server's credentials and
// disk serve only registered repos that the requester may read. Any other address is fetched as a stranger would.
import { posix, resolve } from "node:path";
import { AppError, messageOf } from "#core/errors.ts";
import { log } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import { checkEgress } from "#machine/egress/policy.ts";
import type { WorkspaceOwner } from "#machine/workspace/owner.ts";
import { loadAudience } from "#platform/access/audience.ts";
import { mayUseRepo } from "#platform/access/repo-rights.ts";
import { parseRemote } from "./address.ts";
import { anonymousEnv } from "./credentials.ts";
import { git } from "./git.ts";
import { markReposHeld } from "./held-repos.ts";
import { localPathOf } from "./local-push.ts";
import { fetchCommit, type Mirror, refreshMirror } from "./mirror.ts";
import { readFiles } from "./read-files.ts";
import { repoIdentity } from "./repo-identity.ts";
import type { Repo } from "./repos.ts";
import { cachedRepoIdentity, listReposWithRules } from "./rights.ts";

const MAX_SUBMODULES = 100;
const MAX_DEPTH = 4;
const FETCHES_AT_ONCE = 4;

/** The same words cover a repo that is hidden and one that does not exist, so that they reveal neither. */
const NOT_AVAILABLE = "Only public repos, and registered ones that this run may read, are fetched.";

/** The run for which submodules are fetched. `repos check` has no run and no thread. */
export type SubmoduleReader = Pick<WorkspaceOwner, "requester" | "signal"> &
  Partial<Pick<WorkspaceOwner, "id" | "threadId" | "channelId">>;

/** A repo whose submodules are those of its default branch, and of a thread's base if there is one. */
export type ParentMirror = Mirror & { baseHead?: string };

interface Entry {
  name: string;
  url: string;
  /** The folder of the repo that has the submodule, from the top of the checkout. */
  parent: string;
  /** The submodule's own folder, from the top of the checkout. */
  path: string;
  /** The commit that the parent records for it. */
  commit: string;
}

/** A submodule has a mirror if it can be checked out, and otherwise the reason why not. */
export type Submodule = Entry & { mirror?: Mirror; problem?: string };

async function readEntries(mirror: Mirror, commit: string, parent: string): Promise<Entry[]> {
  if (!(await readFiles({ ...mirror, head: commit }, [".gitmodules"])).has(".gitmodules")) return [];
  const ask = async (...args: string[]): Promise<string[]> =>
    (await git(mirror.folder, args).then(String, () => "")).split("\0");
  const listed = await ask("config", "--no-includes", "--blob", `${commit}:.gitmodules`, "--null", "--list");
  const settings = new Map(listed.map((line) => line.split("\n", 2) as [string, string]));
  const links = (await ask("ls-tree", "-rdz", commit)).map((line) => /^160000 commit (\w+)\t(.+)$/.exec(line));
  const commits = new Map(links.flatMap((link) => (link ? [[link[2], link[1]]] : [])));
  return [...settings].flatMap(([key, value = ""]) => {
    const name = /^submodule\.(.+)\.path$/.exec(key)?.[1];
    const url = settings.get(`submodule.${name}.url`);
    const pinned = commits.get(value);
    return name && url && pinned ? [{ name, url, parent, path: posix.join(parent, value), commit: pinned }] : [];
  });
}

/** Resolves an address such as `../lib.git` as git does, against its parent's. */
export function resolveSubmoduleUrl(parentUrl: string, url: string): string {
  if (!/^\.\.?\//.test(url)) return url;
  const path = localPathOf(parentUrl);
  return path ? resolve(path, url) : new URL(url, `${parseRemote(parentUrl)?.href.replace(/\/$/, "")}/`).href;
}

/** Returns a repo that is fetched with no credential, over HTTP, from a public address or from its parent's own host. */
async function asOutsideRepo(services: Services, parent: Repo, address: string): Promise<Repo> {
  const url = URL.parse(/^https?:/i.test(address) ? address : repoIdentity(address));
  if (!url || !/^https?:$/.test(url.protocol)) throw new AppError("forbidden", NOT_AVAILABLE);
  url.username = url.password = "";
  const isParentsHost = url.origin === URL.parse(parent.url)?.origin;
  // The parent's variables hold the addresses that were checked for this host.
  if (isParentsHost && parent.anonymousEnv) return { ...parent, name: url.href, url: url.href };
  const route = isParentsHost ? undefined : await checkEgress(services, { anyPublic: true }, url);
  if (route && "rule" in route) throw new AppError("forbidden", NOT_AVAILABLE);
  return { name: url.href, url: url.href, anonymousEnv: anonymousEnv(services, url, route) };
}

async function sourceOf(services: Services, run: SubmoduleReader, parent: Repo, url: string): Promise<Repo> {
  // A local clone's relative addresses are meant from its origin.
  const bases = [parent.url, await cachedRepoIdentity(services, parent.url)];
  const addresses = bases.map((base) => resolveSubmoduleUrl(base, url));
  const identities = await Promise.all(addresses.map((address) => cachedRepoIdentity(services, address)));
  const registered = (await listReposWithRules(services)).filter(({ identity }) => identities.includes(identity));
  const isForTeam = !run.id || (await loadAudience(services.db, run.id)) === "thread";
  const usable = registered.find(
    ({ name, rules }) => mayUseRepo(run.requester, name, "read", run.channelId) && (isForTeam || rules.length === 0),
  );
  if (usable) return usable;
  if (registered.length > 0) throw new AppError("forbidden", NOT_AVAILABLE);
  return asOutsideRepo(services, parent, addresses.find((address) => !localPathOf(address)) ?? url);
}

async function fetchSubmodule(
  services: Services,
  run: SubmoduleReader,
  parent: Repo,
  entry: Entry,
): Promise<Submodule> {
  const repo = await sourceOf(services, run, parent, entry.url).catch(() => undefined);
  if (!repo) return { ...entry, problem: NOT_AVAILABLE };
  try {
    const mirror = await refreshMirror(services, repo, run.signal);
    // A parent may record a commit that no branch has any more. If the host does not serve it, the checkout says so.
    await fetchCommit(services, mirror, entry.commit, run.signal).catch(() => {});
    if (run.threadId && !repo.anonymousEnv) await markReposHeld(services.db, run.threadId, [repo.name]);
    return { ...entry, mirror };
  } catch (error) {
    run.signal.throwIfAborted();
    log.warn({ run: run.id, error: messageOf(error) }, "could not fetch a submodule");
    return { ...entry, problem: repo.anonymousEnv ? NOT_AVAILABLE : "The repo could not be fetched." };
  }
}

async function fetchAll(services: Services, run: SubmoduleReader, top: ParentMirror): Promise<Submodule[]> {
  // Addresses are never taken from the thread's branch or a pull request, whose author could aim them anywhere.
  const listed = await Promise.all(
    [...new Set([top.head, top.baseHead ?? top.head])].map((commit) => readEntries(top, commit, "")),
  );
  const entries = [...new Map(listed.flat().map((entry) => [entry.path, entry])).values()];
  const queue = entries.map((entry) => ({ entry, parent: top.repo, depth: 1 }));
  const found: Submodule[] = [];
  while (queue.length > 0 && found.length < MAX_SUBMODULES) {
    const next = queue.splice(0, Math.min(FETCHES_AT_ONCE, MAX_SUBMODULES - found.length));
    const fetched = await Promise.all(next.map(({ entry, parent }) => fetchSubmodule(services, run, parent, entry)));
    found.push(...fetched);
    for (const [index, { mirror, commit, path }] of fetched.entries()) {
      const depth = (next[index]?.depth ?? 0) + 1;
      if (!mirror || depth > MAX_DEPTH) continue;
      for (const entry of await readEntries(mirror, commit, path)) queue.push({ entry, parent: mirror.repo, depth });
    }
  }
  const problem = `At most ${MAX_SUBMODULES} are fetched.`;
  return [...found, ...queue.map(({ entry }) => ({ ...entry, problem }))];
}

const byMirror = new WeakMap<ParentMirror, Promise<Submodule[]>>();

/** Fetches a repo's submodules and theirs, once for an attempt. Each comes after the one that holds it. */
export function submodulesOf(services: Services, run: SubmoduleReader, mirror: ParentMirror): Promise<Submodule[]> {
  const submodules = byMirror.get(mirror) ?? fetchAll(services, run, mirror);
  byMirror.set(mirror, submodules);
  return submodules;
}
