import type { ChangeSummary } from "#core/events.ts";
import { mask } from "#platform/record/mask.ts";
import { type Comparison, diffTree, readPatch, treesToCompare } from "./changes.ts";
import { MAX_CARD_DIFF_BYTES, MAX_CARD_PATHS } from "./snapshot.ts";
import type { Store } from "./store.ts";

/** One side of a changed file. `blob` is the id of its content. */
export interface FileVersion {
  path: string;
  mode: string;
  blob: string;
}

export interface ChangedFile {
  path: string;
  /** Undefined for a new file. */
  before?: FileVersion;
  /** Undefined for a deleted file. */
  after?: FileVersion;
  added: number;
  removed: number;
  /** True if the file is not text, or is too large to compare as text. */
  isBinary: boolean;
}

const RAW = /:(\d+) (\d+) (\w+) (\w+) (?:R\d+\0([^\0]*)|[A-Z]\d*)\0([^\0]*)\0/gy;
const COUNTS = /(\d+|-)\t(\d+|-)\t(?:\0[^\0]*\0)?[^\0]*\0/gy;

const versionOf = (path: string, mode = "", blob = ""): FileVersion | undefined =>
  Number(mode) === 0 ? undefined : { path: mask(path), mode, blob };

/** Parses what `git diff-tree -z --raw --numstat` prints: a record for each file, and then each file's counts. */
export function parseChangedFiles(output: string): ChangedFile[] {
  const records = [...output.matchAll(RAW)];
  const counts = [...output.slice(records.reduce((end, [record]) => end + record.length, 0)).matchAll(COUNTS)];
  return records.map(([, oldMode, newMode, oldBlob, newBlob, oldPath, path = ""], index) => {
    const [, added, removed] = counts[index] ?? [];
    return {
      path: mask(path),
      before: versionOf(oldPath ?? path, oldMode, oldBlob),
      after: versionOf(path, newMode, newBlob),
      added: Number(added) || 0,
      removed: Number(removed) || 0,
      isBinary: added === "-",
    };
  });
}

export async function listChangedFiles(
  store: Store,
  { trees }: Pick<Comparison, "trees">,
  textLimit: string,
): Promise<ChangedFile[]> {
  const options = ["-z", "--raw", "--no-abbrev", "--numstat"];
  const parts = await Promise.all(trees.map((pair) => diffTree(store, pair, options, textLimit)));
  return parts.flatMap(({ output }) => parseChangedFiles(String(output)));
}

/** Sums up the difference between two snapshots as the snapshot's script does, and includes the submodules. */
export async function summarizeChange(store: Store, from: string, to: string): Promise<ChangeSummary> {
  const trees = await treesToCompare(store, from, to);
  const files = await listChangedFiles(store, { trees }, "2m");
  const { diff } = await readPatch(store, { trees }, { textLimit: "2m" });
  const total = (key: "added" | "removed"): number => files.reduce((sum, file) => sum + file[key], 0);
  return {
    files: files.length,
    added: total("added"),
    removed: total("removed"),
    paths: files.slice(0, MAX_CARD_PATHS).map(({ path }) => path),
    diff: diff.length > MAX_CARD_DIFF_BYTES ? undefined : diff,
  };
}
