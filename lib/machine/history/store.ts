// A store is a bare repo that this node builds from a workspace's packs in the database. Diffs, forks and restores all
// read one, so they work on any node and never touch the checkout. It is only a cache.
import { appendFileSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { LRUCache } from "lru-cache";
import { newId } from "#core/ids.ts";
import { readLimited } from "#core/read-limited.ts";
import { serialByKey } from "#core/serial.ts";
import type { Services } from "#core/services.ts";
import { BOT_IDENTITY } from "#machine/git/constants.ts";
import { git, spawnGit } from "#machine/git/git.ts";
import { mirrorFolder, refreshMirror } from "#machine/git/mirror.ts";
import { getRepo, type Repo } from "#machine/git/repos.ts";
import { discardFolder } from "#machine/workspace/folders.ts";

/** A comparison's page reads one store for each of its runs, and it can have 80. */
const MAX_STORES = 100;
const IDLE_MS = 30 * 60_000;
const FETCH_TIMEOUT_MS = 30_000;
const READ_TIMEOUT_MS = 60_000;
const MAX_REMEMBERED_BYTES = 250_000;

export interface HistoryName {
  workspace: string;
  repo: string;
}

export class Store {
  /** The bases that the mirror lacks, which came from the database. */
  readonly lostBases: string[] = [];
  /** Those of them whose parents are gone too. History starts at these, as in a shallow clone. */
  readonly shallow: string[] = [];
  private readonly services: Services;
  private readonly name: HistoryName;
  private readonly folder: string;
  /** Recent results of `read`, because a live page asks for the same diffs at each refresh. */
  private readonly outputs = new LRUCache<string, Buffer>({
    maxSize: MAX_REMEMBERED_BYTES,
    sizeCalculation: (bytes, key) => bytes.length + key.length,
  });
  private repo?: Repo;
  private lastSnapshot = 0;
  private lastBasePack = 0;

  constructor(services: Services, name: HistoryName) {
    this.services = services;
    this.name = name;
    this.folder = join(storesFolder(services), newId("store"));
  }

  private get env(): Record<string, string> {
    const objects = this.repo && join(mirrorFolder(this.services, this.repo), "objects");
    return {
      ...BOT_IDENTITY,
      // The settings of the server's user must not change a diff.
      GIT_CONFIG_GLOBAL: "/dev/null",
      GIT_CONFIG_NOSYSTEM: "1",
      ...(objects && existsSync(objects) && { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects) }),
    };
  }

  git(args: string[], input?: string | Uint8Array): Promise<Buffer> {
    return git(this.folder, args, { env: this.env, input });
  }

  /** Returns a tree of the files in this input for `git update-index --index-info -z`. Call it once at a time. */
  async writeTree(entries: string): Promise<string> {
    await this.git(["read-tree", "--empty"]);
    await this.git(["update-index", "-z", "--index-info"], entries);
    return String(await this.git(["write-tree"])).trim();
  }

  /**
   * Runs git for output of unknown size, and returns at most `limit` bytes of it. `code` is null if there was more. The
   * output may be remembered, so it must depend only on the objects that `args` name by id.
   */
  async read(args: string[], limit: number): Promise<{ bytes: Buffer; code: number | null }> {
    const key = JSON.stringify([args, limit]);
    const remembered = this.outputs.get(key);
    if (remembered) return { bytes: remembered, code: 0 };

    const child = spawnGit(this.folder, args, this.env, READ_TIMEOUT_MS);
    const exited = new Promise<number | null>((resolve) => child.once("exit", resolve));
    child.stdin.on("error", () => {}).end();
    child.stderr.resume();
    const { bytes } = await readLimited(child.stdout, limit + 1);
    if (bytes.length <= limit) {
      const code = (await exited) ?? 128;
      if (code === 0) this.outputs.set(key, bytes);
      return { bytes, code };
    }
    child.kill();
    return { bytes: bytes.subarray(0, limit), code: null };
  }

  /** Adds the snapshots that were stored since the last call. */
  async update(): Promise<void> {
    const { db } = this.services;
    if (!existsSync(this.folder)) {
      mkdirSync(this.folder, { recursive: true });
      this.repo = await getRepo(this.services, this.name.repo).catch(() => undefined);
      await this.git(["init", "--quiet", "--bare", "--template="]);
    }
    const where = { workspace: this.name.workspace, id: { gt: this.lastSnapshot } };
    const rows = await db.snapshot.findMany({ where, omit: { pack: true }, orderBy: { id: "asc" } });
    const bases = [...new Set(rows.flatMap((row) => row.bases))];
    const clones = rows.filter(({ commit, head }) => commit === head).map(({ commit }) => commit);
    if (this.repo && (await this.missing([...bases, ...clones])).length > 0)
      await refreshMirror(this.services, this.repo, AbortSignal.timeout(FETCH_TIMEOUT_MS)).catch(() => {});
    await this.addBases(await this.missing(bases));

    for (const { id } of rows) {
      const { pack } = await db.snapshot.findUniqueOrThrow({ where: { id }, select: { pack: true } });
      // A pack whose base is lost must not block later ones, which start again from a new checkout.
      if (pack) await this.git(["unpack-objects", "-q"], pack).catch(() => {});
      this.lastSnapshot = id;
    }
  }

  private async missing(commits: string[]): Promise<string[]> {
    if (commits.length === 0) return [];
    const output = await this.git(["cat-file", "--batch-check"], `${commits.join("\n")}\n`);
    return [...String(output).matchAll(/^(\w+) missing$/gm)].map(([, commit = ""]) => commit);
  }

  private async addBases(commits: string[]): Promise<void> {
    if (commits.length === 0) return;
    const { basePack } = this.services.db;
    const { repo } = this.name;
    const rows = await basePack.findMany({ where: { repo, commit: { in: commits } }, select: { commit: true } });
    const saved = new Set(rows.flatMap((pack) => pack.commit ?? []));
    // Each base builds on the packs that were stored before it. Those may be replaced by newer ones while we read.
    while ((await this.missing([...saved])).length > 0) {
      const next = await basePack.findFirst({ where: { repo, id: { gt: this.lastBasePack } }, orderBy: { id: "asc" } });
      if (!next) return;
      await this.git(["index-pack", "--stdin"], next.pack);
      this.lastBasePack = next.id;
    }
    for (const commit of saved) {
      this.lostBases.push(commit);
      if (await this.git(["rev-list", "--quiet", commit]).catch(() => false)) continue;
      this.shallow.push(commit);
      appendFileSync(join(this.folder, "shallow"), `${commit}\n`);
    }
  }

  /** Deletes the folder once nothing uses it. */
  discard(): void {
    inTurn(this.name.workspace, async () => discardFolder(this.services.env, this.folder)).catch(() => {});
  }
}

const storesFolder = ({ env }: Services): string => join(env.home, "history");

const inTurn = serialByKey();
const stores = new LRUCache<string, Store>({
  max: MAX_STORES,
  ttl: IDLE_MS,
  ttlAutopurge: true,
  updateAgeOnGet: true,
  dispose: (store) => store.discard(),
});

/** Calls `use` with a workspace's whole history. If a cached store fails, as when its mirror has gone, it is rebuilt. */
export function withStore<Result>(
  services: Services,
  name: HistoryName,
  use: (store: Store) => Promise<Result>,
): Promise<Result> {
  async function useStore(store: Store): Promise<Result> {
    stores.set(name.workspace, store);
    await store.update();
    return use(store);
  }
  return inTurn(name.workspace, () => {
    const cached = stores.get(name.workspace);
    const useNew = (): Promise<Result> => useStore(new Store(services, name));
    return cached ? useStore(cached).catch(useNew) : useNew();
  });
}

let hasStarted = false;

/** Deletes every store on this node. */
export function dropStores(services: Services): void {
  // Those in memory go once they are not in use. The others were left by a server that was killed.
  if (!hasStarted) discardFolder(services.env, storesFolder(services));
  hasStarted = true;
  stores.clear();
}
