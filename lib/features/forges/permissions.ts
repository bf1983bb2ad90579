// Copies a forge's permissions for the repos whose access follows them. Requests read the copy, and never the forge.
import { log } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import type { Forge } from "#machine/git/forge.ts";
import type { Repo } from "#machine/git/repos.ts";
import { cachedRepoIdentity, FORGE_PERMISSION_LIFETIME_MS } from "#machine/git/rights.ts";
import { announceAccessChange } from "#platform/access/changes.ts";

const MAX_REFRESH_MS = 10 * 60_000;

/** When each repo may be asked about again after a failure. */
const retryAt = new Map<string, number>();

async function refreshRepo(
  services: Services,
  forge: Forge,
  repo: Repo,
  maxAgeMs: number,
  signal: AbortSignal,
): Promise<void> {
  const { db } = services;
  const { provider } = forge;
  const identity = await cachedRepoIdentity(services, repo.url);
  const ofRepo = { repo: identity };
  const accounts = await db.identity.findMany({
    where: { provider, permissions: { none: { ...ofRepo, checkedAt: { gt: new Date(Date.now() - maxAgeMs) } } } },
    include: { permissions: { where: ofRepo } },
  });
  if (accounts.length === 0) return;
  const remote = await forge.connect(repo, signal);
  for (const {
    subject,
    label,
    permissions: [before],
  } of accounts) {
    const level = await remote.readPermission({ id: subject, login: label ?? undefined });
    const [key, data] = [
      { provider, subject, ...ofRepo },
      { level, checkedAt: new Date() },
    ];
    await db.forgePermission.upsert({
      where: { provider_subject_repo: key },
      create: { ...key, ...data },
      update: data,
    });
    const wasValid = before && before.checkedAt.getTime() > Date.now() - FORGE_PERMISSION_LIFETIME_MS;
    if (level !== (wasValid ? before.level : "none")) announceAccessChange(services);
  }
}

/** Asks about each linked account that is new, or was last asked about five polls ago. */
export async function refreshPermissions(
  services: Services,
  forge: Forge,
  repos: Repo[],
  pollMs: number,
  signal: AbortSignal,
): Promise<void> {
  for (const repo of repos.filter(({ name, access }) => access?.forge && (retryAt.get(name) ?? 0) <= Date.now()))
    await refreshRepo(services, forge, repo, Math.min(5 * pollMs, MAX_REFRESH_MS), signal).catch((error) => {
      signal.throwIfAborted();
      retryAt.set(repo.name, Date.now() + Math.min(pollMs, MAX_REFRESH_MS));
      log.warn({ err: error }, `could not read who may use ${repo.name}`);
    });
}
