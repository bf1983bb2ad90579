// A snapshot's pack holds only what is new since its bases, which are commits of the repo. A force-push can remove those,
// so the database keeps their files too: once for all of a repo's snapshots, and without history.
import { existsSync } from "node:fs";
import { MIB } from "#core/http.ts";
import { log, logError } from "#core/log.ts";
import { serialByKey } from "#core/serial.ts";
import type { Services } from "#core/services.ts";
import { git } from "#machine/git/git.ts";
import { mirrorFolder } from "#machine/git/mirror.ts";
import { getRepo } from "#machine/git/repos.ts";
import { readCopy, workspaceFolder } from "#machine/workspace/folders.ts";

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

const inTurn = serialByKey();
const QUEUE = "bases";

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

/** Returns false if the mirror lacks the commit, or if its files are too large. */
async function saveBase({ db }: Services, repo: string, mirror: string, commit: string): Promise<boolean> {
  if ((await db.basePack.count({ where: { repo, commit } })) > 0) return true;
  if (!existsSync(mirror) || !(await git(mirror, ["cat-file", "-e", commit]).catch(() => false))) return false;
  const known = await db.basePack.findMany({
    where: { repo, commit: { not: null } },
    select: { commit: true },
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

  async function store(ids: string[], completes?: string): Promise<void> {
    const pack = await git(mirror, ["pack-objects", "--quiet", "--stdout", "--threads=1"], {
      input: `${ids.join("\n")}\n`,
    });
    await db.basePack.create({ data: { repo, commit: completes, pack: new Uint8Array(pack) }, select: { id: true } });
  }
  let [batch, bytes] = [[] as string[], 0];
  for (const { id, size } of objects) {
    batch.push(id);
    bytes += size;
    if (bytes < PACK_BYTES) continue;
    await store(batch);
    [batch, bytes] = [[], 0];
  }
  await store([...batch, commit], commit);
  return true;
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
    if (!only) await services.sql.query(DROP_UNUSED);
    const incomplete = new Set<string>();
    for (const bases of await services.sql.query<Bases>(BASES, [only ?? null])) {
      for (const commit of bases.unsaved) {
        let isSaved: unknown = false;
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
