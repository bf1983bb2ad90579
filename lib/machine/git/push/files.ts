import { MIB } from "#core/http.ts";
import { isZeroId } from "../push-request.ts";
import type { ReadObjects } from "./quarantine.ts";

const BATCH_BYTES = 16 * MIB;

/** A version of a file that a pushed commit adds, or that commit's own message. */
export interface PushedFile {
  commit: string;
  /** Undefined for the commit's message. */
  path?: string;
  id: string;
  /** The ids of the file in the commit's parents. */
  before: string[];
  isSubmodule?: boolean;
}

/** Lists what the commits that the repo lacks would add to it, oldest first. */
export async function listPushedFiles(read: ReadObjects, tip: string): Promise<PushedFile[]> {
  const commits = String(await read(["rev-list", "--reverse", tip, "--not", "--all"]));
  const flags = ["--stdin", "--root", "-r", "-z", "-c", "--raw", "--no-abbrev", "--find-renames", "--always"];
  const fields = String(await read(["diff-tree", ...flags, "--ignore-submodules=none"], commits)).split("\0");
  const files: PushedFile[] = [];
  let commit = "";
  for (let index = 0; index < fields.length - 1; index++) {
    const field = fields[index] ?? "";
    if (!field.startsWith(":")) {
      commit = field;
      files.push({ commit, id: commit, before: [] });
      continue;
    }
    // One colon for each parent, then a mode and an id for each parent and for the result, then the status.
    const parents = field.lastIndexOf(":") + 1;
    const words = field.slice(parents).split(" ");
    const before = words.slice(parents + 1, -1);
    const id = before.pop() ?? "";
    index += parents === 1 && words.at(-1)?.startsWith("R") ? 2 : 1;
    if (isZeroId(id)) continue;
    const isSubmodule = words[parents] === "160000";
    files.push({ commit, path: fields[index], id, before: before.filter((old) => !isZeroId(old)), isSubmodule });
  }
  return files;
}

const idsOf = (files: readonly PushedFile[]): string => files.map(({ id }) => `${id}\n`).join("");

/**
 * Yields each file, with its content if that is at most `maxBytes`. They are read in batches, so that a large push needs
 * little memory.
 */
export async function* readPushedFiles(
  read: ReadObjects,
  files: readonly PushedFile[],
  maxBytes: number,
): AsyncGenerator<PushedFile & { bytes?: Buffer }> {
  const readable = files.filter(({ isSubmodule }) => !isSubmodule);
  const sizes = String(await read(["cat-file", "--batch-check=%(objectsize)"], idsOf(readable))).split("\n");
  const { small = [], large = [] } = Object.groupBy(
    readable.map((file, index) => ({ ...file, size: Number(sizes[index]) })),
    ({ size }) => (size <= maxBytes ? "small" : "large"),
  );
  let total = 0;
  const batches = Map.groupBy(small, ({ size }) => {
    total += size;
    return Math.floor(total / BATCH_BYTES);
  });
  for (const batch of batches.values()) {
    const output = await read(["cat-file", "--batch=%(objectsize)"], idsOf(batch));
    let offset = 0;
    for (const { size, ...file } of batch) {
      offset = output.indexOf("\n", offset) + 1;
      yield { ...file, bytes: output.subarray(offset, offset + size) };
      offset += size + 1;
    }
  }
  yield* large;
}
