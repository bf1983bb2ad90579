// A snapshot's pack holds only what is new since its bases, which are commits of the repo. A force-push can remove those,
// so the database keeps their files too: once for all of a repo's snapshots, and without history.
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { MIB } from "#core/http.ts";
import { newId } from "#core/ids.ts";
import { log, logError } from "#core/log.ts";
import { serialByKey } from "#core/serial.ts";
import type { Services } from "#core/services.ts";
import { git } from "#machine/git/git.ts";
import { mirrorFolder } from "#machine/git/mirror.ts";
import { getRepo } from "#machine/git/repos.ts";
import { discardFolder, readCopy, workspaceFolder } from "#machine/workspace/folders.ts";
import { withAdvisoryLock } from "#platform/db/advisory-lock.ts";
import type { DbClient } from "#platform/db/driver.ts";

const LOCK_TIMEOUT_MS = 60_000;
const PACK_BYTES = 8 * MIB;
/** A row must fit in one line of a backup. */
const MAX_FILE_BYTES = 100 * MIB;
const MAX_BASE_BYTES = 512 * MIB;
/** A new base leaves out the files that it shares with this many of the newest stored ones. */
const COMPARED_BASES = 20;

const BASES = `
SELECT workspace, repo, array_agg(base) AS unsaved
FROM (SELECT DISTINCT workspace, repo, unnest(bases) AS base FROM snapshots WHERE workspace = coalesce($1, workspace)) AS used
WHERE NOT EXISTS (SELECT 1 FROM base_packs WHERE base_packs.repo = used.repo AND base_packs.commit = base)
GROUP BY 1, 2`;
const DROP_UNUSED = `DELETE FROM base_packs WHERE NOT EXISTS (SELECT 1 FROM snapshots WHERE snapshots.repo = base_packs.repo)`;

/** The repos in which at least half of the stored bases are no longer used, or are stored twice. */
const WASTEFUL = `
SELECT repo, max(id) AS newest, array_remove(array_agg(DISTINCT base), NULL) AS used
FROM base_packs LEFT JOIN (SELECT DISTINCT repo AS owner, unnest(bases) AS base FROM snapshots) AS used ON owner = repo AND base = commit
WHERE commit IS NOT NULL GROUP BY repo HAVING count(*) >= 2 * count(DISTINCT base)`;

const inTurn = serialByKey();
const QUEUE = "bases";

interface Wasteful {
  repo: string;
  /** The id of the pack that completes the newest base. */
  newest: number;
  used: string[];
}

interface Bases {
  workspace: string;
  repo: string;
  unsaved: string[];
}

/** Returns the ids and sizes of the objects in a commit's tree that none of the `known` commits' trees has. */
async function newObjects(mirror: string, commit: string, known: string[]): Promise<{ id: string; size: number }[]> {
  const trees = [`${commit}^{tree}`, ...known.map((other) => `^${other}^{tree}`)];
  const ids = await git(mirror, ["rev-list", "--objects", "--no-object-names", "--ignore-missing", ...trees]);
  const sizes = await git(mirror, ["cat-file", "--batch-check=%(objectname) %(objectsize)"], { input: String(ids) });
  return [...String(sizes).matchAll(/^(\w+) (\d+)$/gm)].map(([, id = "", size]) => ({ id, size: Number(size) }));
}

/** A base builds on earlier packs, so it must not be completed while another node deletes them. */
function withPacksLocked<Result>(
  { db }: Services,
  repo: string,
  work: (tx: DbClient) => Promise<Result>,
): Promise<Result> {
  return db.$transaction(
    async (tx) => {
      await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext(${`bases of ${repo}`}))`;
      return work(tx);
    },
    { timeout: LOCK_TIMEOUT_MS },
  );
}

/**
 * Stores a base from the git folder `mirror`, building only on the packs whose ids are above `after`. Returns false if
 * the folder lacks the commit, if its files are too large, or if the packs that it builds on have just been replaced.
 */
async function saveBase(services: Services, repo: string, mirror: string, commit: string, after = 0): Promise<boolean> {
  const { db } = services;
  if (!existsSync(mirror) || !(await git(mirror, ["cat-file", "-e", commit]).catch(() => false))) return false;
  const known = await db.basePack.findMany({
    where: { repo, commit: { not: null }, id: { gt: after } },
    select: { id: true, commit: true },
    orderBy: { id: "desc" },
    take: COMPARED_BASES,
  });
  const objects = await newObjects(
    mirror,
    commit,
    known.flatMap((pack) => pack.commit ?? []),
  );
  if (
    objects.some(({ size }) => size > MAX_FILE_BYTES) ||
    objects.reduce((sum, { size }) => sum + size, 0) > MAX_BASE_BYTES
  ) {
    log.warn(
      `The files of ${repo} are too large for the database. Its checkpoints depend on its history, or on its mirror.`,
    );
    return false;
  }

  const needed = known.map(({ id }) => id);
  async function store(ids: string[], completes?: string): Promise<boolean> {
    const pack = await git(mirror, ["pack-objects", "--quiet", "--stdout", "--threads=1"], {
      input: `${ids.join("\n")}\n`,
    });
    return withPacksLocked(services, repo, async (tx) => {
      if ((await tx.basePack.count({ where: { id: { in: needed } } })) < needed.length) return false;
      const data = { repo, commit: completes, pack: new Uint8Array(pack) };
      needed.push((await tx.basePack.create({ data, select: { id: true } })).id);
      return true;
    });
  }
  let [batch, bytes] = [[] as string[], 0];
  for (const { id, size } of objects) {
    batch.push(id);
    bytes += size;
    if (bytes < PACK_BYTES) continue;
    if (!(await store(batch))) return false;
    [batch, bytes] = [[], 0];
  }
  return store([...batch, commit], commit);
}

/**
 * Stores the bases that are still used again, and then deletes the old packs. A base cannot simply be deleted, because
 * later ones leave out the files that it has. The files come from the old packs, since the repo may have lost them.
 */
async function compactBases(services: Services, { repo, newest, used }: Wasteful): Promise<void> {
  const { db, env } = services;
  const folder = join(env.home, "trash", newId("bases"));
  const old = { repo, id: { lte: newest } };
  mkdirSync(folder, { recursive: true });
  try {
    await git(folder, ["init", "--quiet", "--bare", "--template="]);
    for (const { id } of used.length > 0 ? await db.basePack.findMany({ where: old, select: { id: true } }) : [])
      await git(folder, ["index-pack", "--stdin"], {
        input: (await db.basePack.findUniqueOrThrow({ where: { id } })).pack,
      });
    for (const commit of used) if (!(await saveBase(services, repo, folder, commit, newest))) return;
  } finally {
    discardFolder(env, folder);
  }
  await withPacksLocked(services, repo, async (tx) => {
    // Meanwhile, another node may have stored a base on top of the old packs, or a snapshot may have taken one up again.
    const newer = await tx.basePack.count({ where: { repo, id: { gt: newest }, commit: { not: null } } });
    const dropped = await tx.basePack.findMany({
      where: { ...old, commit: { not: null, notIn: used } },
      select: { commit: true },
    });
    const bases = { hasSome: dropped.flatMap(({ commit }) => commit ?? []) };
    if (newer === used.length && (await tx.snapshot.count({ where: { repo, bases } })) === 0)
      await tx.basePack.deleteMany({ where: old });
  });
}

/** Frees the space of the bases that no snapshot builds on any more. */
export function freeBases(services: Services): Promise<void> {
  const { sql } = services;
  async function free(): Promise<void> {
    await sql.query(DROP_UNUSED);
    for (const wasteful of await sql.query<Wasteful>(WASTEFUL)) await compactBases(services, wasteful);
  }
  // Two nodes that did this together would each have to keep the old packs for the other.
  return inTurn(QUEUE, () => withAdvisoryLock(sql, "free bases", free));
}

/**
 * Returns the repo's current mirror and the one that the workspace borrows from, which differ if the URL has changed.
 */
async function mirrorsOf(services: Services, { workspace, repo }: Bases): Promise<Set<string>> {
  const current = await getRepo(services, repo).then(
    (found) => mirrorFolder(services, found),
    () => undefined,
  );
  const borrowed = readCopy(workspaceFolder(services.env, workspace))?.mirror.folder;
  return new Set([current, borrowed].filter((folder) => folder !== undefined));
}

/**
 * Stores the bases that the database lacks, from this node's mirrors, for one workspace or for all.
 * Returns the workspaces whose checkpoints still depend on their repo's history.
 */
export function saveBases(services: Services, only?: string): Promise<string[]> {
  return inTurn(QUEUE, async () => {
    const incomplete = new Set<string>();
    for (const bases of await services.sql.query<Bases>(BASES, [only ?? null])) {
      for (const commit of bases.unsaved) {
        let isSaved: unknown = await services.db.basePack.count({ where: { repo: bases.repo, commit } });
        for (const mirror of await mirrorsOf(services, bases))
          isSaved ||= await saveBase(services, bases.repo, mirror, commit).catch(
            logError("could not store a checkpoint's base"),
          );
        if (!isSaved) incomplete.add(bases.workspace);
      }
    }
    return [...incomplete];
  });
}

/** Resolves once the bases that are being stored in the background are in the database. */
export const waitForBases = (): Promise<void> => inTurn(QUEUE, async () => {});
