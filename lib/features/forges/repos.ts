import { LRUCache } from "lru-cache";
import { memoize } from "#core/memoize.ts";
import type { ForgeOrigin } from "#core/origin.ts";
import type { Services } from "#core/services.ts";
import { type Forge, type ForgeRepo, requireForge } from "#machine/git/forge.ts";
import type { Place } from "#machine/git/forge-data.ts";
import { listRepos, type Repo } from "#machine/git/repos.ts";

/** A registered repo, with what its forge calls it. */
export interface HostedRepo {
  forge: Forge;
  repo: Repo;
  /** The forge's id for the repo. */
  id: string;
  fullName: string;
}

/** Returns false if no forge has a credential. It needs no query, so a deployment without one loses no time. */
export function hasAnyCredential({ forges, config }: Services): boolean {
  return (
    forges.all().some((forge) => forge.credentialOf()) ||
    Object.values(config.current.repos).some(({ tokenEnv }) => tokenEnv)
  );
}

/** Returns the registered repos that are on a forge and have a credential. */
export async function connectedRepos(services: Services): Promise<Repo[]> {
  return (await listRepos(services)).filter((repo) => services.forges.isConnected(repo));
}

const repoIds = memoize((_forge: Forge) => new LRUCache<string, string>({ max: 10_000, ttl: 3_600_000 }));

export async function openRepo(
  services: Services,
  repo: Repo,
  signal?: AbortSignal,
): Promise<HostedRepo & { remote: ForgeRepo }> {
  const forge = requireForge(services, repo);
  const fullName = forge.fullNameOf(repo) ?? "";
  const remote = await forge.connect(repo, signal);
  const id = repoIds(forge).get(fullName) ?? (await remote.readId());
  repoIds(forge).set(fullName, id, { noUpdateTTL: true });
  return { forge, repo, id, fullName, remote };
}

export type OpenRepo = Awaited<ReturnType<typeof openRepo>>;

export function originFor(
  { forge, id }: HostedRepo,
  { number, isPull }: Place,
  purpose?: ForgeOrigin["purpose"],
): ForgeOrigin {
  return { kind: "forge", forge: forge.name, repoId: id, type: isPull ? "pull" : "issue", number, purpose };
}

export const nameOfPlace = ({ number, isPull }: Place): string => `${isPull ? "pull request" : "issue"} #${number}`;
