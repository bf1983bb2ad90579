import { lstatSync } from "node:fs";
import { cp, mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { AppError } from "#core/errors.ts";
import { MIB } from "#core/http.ts";
import type { Services } from "#core/services.ts";
import { git } from "./git.ts";

const MAX_PATCH_BYTES = 24 * MIB;
const TIMEOUT_MS = 60_000;

export interface UncommittedWork {
  /** The branch that is checked out, and its tip. */
  branch: string;
  commit: string;
  /** The changed, deleted and new files that git does not ignore. It is empty if there are none. */
  patch: Uint8Array<ArrayBuffer>;
}

const tooLarge = (path: string): AppError =>
  new AppError(
    "invalid",
    `The uncommitted work in ${path} is larger than ${MAX_PATCH_BYTES / MIB} MiB. Commit it, or have git ignore the large files.`,
  );

/** Reads the uncommitted work of a checkout that belongs to the admin. Its files, index and objects are not changed. */
export async function readUncommittedWork({ env: { home } }: Services, path: string): Promise<UncommittedWork> {
  const ask = async (...args: string[]): Promise<string> => String(await git(path, args)).trim();
  if ((await ask("rev-parse", "--is-bare-repository")) === "true")
    throw new AppError("invalid", `${path} is a bare repo, so it has no uncommitted work.`);
  const branch = await ask("branch", "--show-current");
  if (!branch) throw new AppError("invalid", `To take uncommitted work along, check out a branch in ${path} first.`);
  if (await ask("ls-files", "--unmerged"))
    throw new AppError("invalid", `${path} has unresolved conflicts. Resolve them, and ask again.`);
  const commit = await ask("rev-parse", "HEAD");
  const objects = await ask("rev-parse", "--path-format=absolute", "--git-path", "objects");
  const index = await ask("rev-parse", "--path-format=absolute", "--git-path", "index");

  await mkdir(join(home, "trash"), { recursive: true });
  const scratch = await mkdtemp(join(home, "trash", "uncommitted-"));
  try {
    const env = {
      GIT_INDEX_FILE: join(scratch, "index"),
      GIT_OBJECT_DIRECTORY: scratch,
      GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects),
    };
    const options = { env, timeoutMs: TIMEOUT_MS };
    await cp(index, env.GIT_INDEX_FILE, { preserveTimestamps: true });
    // Sizes are checked first, because git would otherwise compress a huge file only for it to be refused.
    const listed = await git(path, ["ls-files", "-z", "--others", "--modified", "--exclude-standard"], options);
    const sizeOf = (name: string): number => lstatSync(join(path, name), { throwIfNoEntry: false })?.size ?? 0;
    const names = String(listed).split("\0").filter(Boolean);
    if (names.reduce((total, name) => total + sizeOf(name), 0) > MAX_PATCH_BYTES) throw tooLarge(path);
    await git(path, ["-c", "core.splitIndex=false", "add", "--all"], options);
    const diff = ["diff-index", "--cached", "--patch", "--binary", "--ignore-submodules=all", commit];
    const patch = await git(path, diff, options);
    if (patch.length > 2 * MAX_PATCH_BYTES) throw tooLarge(path);
    return { branch, commit, patch: new Uint8Array(patch) };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
