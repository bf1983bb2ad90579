import { hash } from "node:crypto";
import { join } from "node:path";
import { AppError, messageOf } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { HEADS } from "./constants.ts";
import { credentialsFor } from "./credentials.ts";
import { git } from "./git.ts";
import { localPathOf, PENDING_REF_PREFIX, withPendingPushes } from "./local-push.ts";
import { type MirrorRefs, mirrorStoreFor } from "./mirror-store.ts";
import { fetchObjects, listRefs, listRefsShared, type Remote } from "./remote.ts";
import type { Repo } from "./repos.ts";

/** This node's bare copy of a repo, as of its last refresh. Workspaces borrow its objects, so it is never pruned. */
export interface Mirror extends MirrorRefs {
  repo: Repo;
  folder: string;
  /** The tip of the default branch. */
  head: string;
}

export function mirrorFolder({ env }: Services, repo: Repo): string {
  return join(env.home, "mirrors", hash("sha256", repo.url).slice(0, 16));
}

export function branchNames(refs: Mirror["refs"]): string[] {
  return [...refs.keys()].filter((ref) => ref.startsWith(HEADS)).map((ref) => ref.slice(HEADS.length));
}

/** Picks a default branch: `named` if it exists, then main, then master, then the first branch. */
export function pickDefaultBranch(branches: string[], named?: string | null): string | undefined {
  return [named, "main", "master", branches[0]].find((name): name is string => branches.includes(name ?? ""));
}

async function refresh(remote: Remote, signal?: AbortSignal): Promise<MirrorRefs> {
  const store = mirrorStoreFor(remote.folder);
  await store.open();
  const patterns = ["HEAD", `${HEADS}*`, "refs/tags/*", ...(localPathOf(remote.url) ? [`${PENDING_REF_PREFIX}*`] : [])];
  const { refs, headBranch, askedAt } = await listRefsShared(remote, patterns, signal);
  const defaultBranch = pickDefaultBranch(branchNames(refs), headBranch);
  if (!defaultBranch) throw new AppError("setup", "it has no commits yet. Push a first commit to it");

  const known = new Set((await store.open()).values());
  const missing = [...refs.values()].filter((id) => !known.has(id));
  await fetchObjects(remote, missing, signal);
  return store.adopt({ refs: await withPendingPushes(remote.folder, refs), defaultBranch }, askedAt);
}

/** Updates the mirror. Aborting the signal stops the wait, and kills any git process that no other caller needs. */
export async function refreshMirror(services: Services, repo: Repo, signal?: AbortSignal): Promise<Mirror> {
  const folder = mirrorFolder(services, repo);
  const remote = { folder, url: repo.url, env: await credentialsFor(services, repo) };
  const { refs, defaultBranch } = await refresh(remote, signal).catch((error) => {
    signal?.throwIfAborted();
    throw new AppError("unavailable", `Cannot read the repo ${repo.name}: ${messageOf(error)}`);
  });
  return { repo, folder, defaultBranch, refs, head: refs.get(HEADS + defaultBranch) ?? "" };
}

/** Fetches a ref that is neither a branch nor a tag into the mirror, and returns its commit. */
export async function fetchRef(
  services: Services,
  { folder, repo }: Mirror,
  ref: string,
  signal?: AbortSignal,
): Promise<string> {
  const remote = { folder, url: repo.url, env: await credentialsFor(services, repo) };
  const commit = (await listRefs(remote, [ref], signal)).refs.get(ref);
  if (!commit) throw new AppError("not_found", `The repo ${repo.name} has no ${ref}.`);
  await fetchObjects(remote, [commit], signal);
  await mirrorStoreFor(folder).setRef(ref, commit);
  return commit;
}

/** Makes sure that the mirror has a commit. Rejects if the repo does not serve it. */
export async function fetchCommit(
  services: Services,
  { folder, repo }: Mirror,
  commit: string,
  signal?: AbortSignal,
): Promise<void> {
  const isKnown = await git(folder, ["cat-file", "-e", `${commit}^{commit}`]).then(Boolean, () => false);
  if (!isKnown)
    await fetchObjects({ folder, url: repo.url, env: await credentialsFor(services, repo) }, [commit], signal);
}
