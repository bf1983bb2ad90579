import { execFile } from "node:child_process";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { logError } from "#core/log.ts";
import { serialByKey } from "#core/serial.ts";
import { git } from "./git.ts";

/** After this many changes, the mirror is packed. */
const CHANGES_BETWEEN_PACKING = 50;

const inTurn = serialByKey();

export interface MirrorRefs {
  /** Branches and tags, by full ref name. */
  refs: ReadonlyMap<string, string>;
  defaultBranch: string;
}

/**
 * Manages a mirror's folder. Only this class changes its refs, one change at a time and never while waiting for the
 * network. No other server shares the data folder, so any ref lock that a change finds was left by a killed git.
 */
class MirrorStore {
  readonly #folder: string;
  /** Undefined until the folder has been checked. */
  #refs?: ReadonlyMap<string, string>;
  #defaultBranch = "";
  #listedAt = 0;
  /** When each ref was last set through `setRef`. An entry is dropped once a later listing includes the change. */
  readonly #setAt = new Map<string, number>();
  #changes = 0;

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Creates or repairs the folder if needed, and returns its branches and tags. */
  async open(): Promise<ReadonlyMap<string, string>> {
    return this.#known() ?? inTurn(this.#folder, async () => this.#known() ?? this.#repair());
  }

  /** Removes what a killed server or a power cut left behind, and finishes a partly created mirror. */
  repair(): Promise<unknown> {
    return inTurn(this.#folder, () => this.#repair());
  }

  /**
   * Updates the refs to match a listing, whose objects must already be fetched. Refs set since the listing are kept.
   */
  adopt({ refs, defaultBranch }: MirrorRefs, askedAt: number): Promise<MirrorRefs> {
    return this.#change(async (known) => {
      if (askedAt < this.#listedAt) return { refs: known, defaultBranch: this.#defaultBranch };
      const wanted = new Map(refs);
      for (const [ref, at] of this.#setAt) {
        const id = known.get(ref);
        if (at > askedAt && id) wanted.set(ref, id);
        else this.#setAt.delete(ref);
      }
      // git cannot delete `a` and create `a/b` in one transaction.
      await this.#update([...known.keys()].filter((ref) => !wanted.has(ref)).map((ref) => `delete ${ref}`));
      await this.#update(
        [...wanted].filter(([ref, id]) => known.get(ref) !== id).map(([ref, id]) => `update ${ref} ${id}`),
      );
      if (defaultBranch !== this.#defaultBranch)
        await git(this.#folder, ["symbolic-ref", "HEAD", `refs/heads/${defaultBranch}`]);
      this.#refs = wanted;
      this.#defaultBranch = defaultBranch;
      this.#listedAt = askedAt;
      return { refs: wanted, defaultBranch };
    });
  }

  /** Sets one ref that has just been pushed or fetched. */
  setRef(ref: string, id: string): Promise<void> {
    return this.#change(async (known) => {
      await this.#update([`update ${ref} ${id}`]);
      if (!ref.startsWith("refs/heads/")) return;
      this.#refs = new Map(known).set(ref, id);
      this.#setAt.set(ref, performance.now());
    });
  }

  #known(): ReadonlyMap<string, string> | undefined {
    return existsSync(join(this.#folder, "HEAD")) ? this.#refs : undefined;
  }

  #change<Result>(work: (known: ReadonlyMap<string, string>) => Promise<Result>): Promise<Result> {
    return inTurn(this.#folder, async () =>
      work(this.#known() ?? (await this.#repair())).catch(async () => work(await this.#repair())),
    );
  }

  async #update(commands: string[]): Promise<void> {
    if (commands.length === 0) return;
    await git(this.#folder, ["update-ref", "--stdin"], { input: `${commands.join("\n")}\n` });
    this.#changes += commands.length;
    if (this.#changes < CHANGES_BETWEEN_PACKING) return;
    this.#changes = 0;
    // gc runs in the background, so it must not lock refs. It must not detach either, or it would outlive the server.
    await git(this.#folder, ["pack-refs", "--all"]);
    git(this.#folder, ["-c", "gc.autoDetach=false", "-c", "gc.packRefs=false", "gc", "--auto", "--quiet"]).catch(
      logError("could not pack a mirror"),
    );
  }

  async #repair(): Promise<ReadonlyMap<string, string>> {
    const folder = this.#folder;
    this.#refs = undefined;
    this.#defaultBranch = "";
    this.#listedAt = 0;
    mkdirSync(folder, { recursive: true });
    await removeLeftovers(folder);
    // Readable by all, because a root server's sandboxes run as another user. The data folder keeps others out.
    await git(folder, ["init", "--quiet", "--bare", "--template=", "--shared=0644"]);
    await git(folder, ["config", "gc.pruneExpire", "never"]);
    // Asking for the type makes git fail on a ref whose object is lost.
    const format = "--format=%(refname) %(objectname) %(objecttype)";
    const listed = await git(folder, ["for-each-ref", format]).then(String, () => {
      // The objects stay, since workspaces borrow them. The next fetch brings the refs back.
      for (const name of ["packed-refs", "refs/heads", "refs/tags", "refs/pull"])
        rmSync(join(folder, name), { recursive: true, force: true });
      return "";
    });
    const lines = [...listed.matchAll(/^(refs\/(?:heads|tags)\/[^ ]+) (\w+)/gm)];
    this.#refs = new Map(lines.map(([, ref = "", id = ""]) => [ref, id]));
    return this.#refs;
  }
}

/**
 * Removes stale locks and temporary files. Fetches may be running, so their files go only if older than this process.
 */
async function removeLeftovers(folder: string): Promise<void> {
  const script = `
    find . -path ./objects -prune -o -type f \\( -name '*.lock' -o -name packed-refs.new \\) ! -path ./shallow.lock -exec rm -f {} +
    find . -type f ! -newermt "@$0" \\( -name '*.lock' -o -path './objects/*tmp[_-]*' -o -name gc.pid -o -empty \\) -delete`;
  // Errors are ignored because a file can vanish while find runs. git reports any problem that remains.
  await promisify(execFile)("sh", ["-c", `${script} || true`, String(performance.timeOrigin / 1000)], { cwd: folder });
}

const stores = new Map<string, MirrorStore>();

export function mirrorStoreFor(folder: string): MirrorStore {
  const store = stores.get(folder) ?? new MirrorStore(folder);
  stores.set(folder, store);
  return store;
}
