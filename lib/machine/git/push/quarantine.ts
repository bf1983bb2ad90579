// A push's objects are kept apart until it is accepted. Every sandbox of the repo can read the mirror, so a refused
// secret must never reach it.
import { once } from "node:events";
import { mkdir, mkdtemp, readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { AppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { git, spawnGit } from "../git.ts";

const MAX_PUSH_BYTES = 2 * 1024 ** 3;

/** Runs git on the mirror's objects together with the pushed ones. */
export type ReadObjects = (args: string[], input?: string) => Promise<Buffer>;

export interface PushedObjects {
  read: ReadObjects;
  /** Yields a file's content bit by bit, since it may be too large to hold. */
  stream(blob: string): AsyncIterable<Buffer>;
}

async function* streamBlob(folder: string, blob: string, env: Record<string, string>): AsyncGenerator<Buffer> {
  const child = spawnGit(folder, ["cat-file", "blob", blob], env);
  const closed = once(child, "close").catch(() => []);
  child.stderr.resume();
  try {
    yield* child.stdout;
    if ((await closed)[0] !== 0) throw new AppError("unavailable", `git could not read ${blob}.`);
  } finally {
    child.kill();
  }
}

/** Unpacks a push, and moves its objects into the mirror unless `inspect` rejects. */
export async function admitObjects(
  { env: { home } }: Services,
  { folder, pack, signal }: { folder: string; pack: Readable; signal: AbortSignal },
  inspect: (objects: PushedObjects) => Promise<void>,
): Promise<void> {
  // The trash is emptied at each start, so a killed server leaves nothing behind.
  await mkdir(join(home, "trash"), { recursive: true });
  const quarantine = await mkdtemp(join(home, "trash", "push-"));
  const objects = join(folder, "objects");
  const env = { GIT_OBJECT_DIRECTORY: quarantine, GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects) };
  try {
    await mkdir(join(quarantine, "pack"));
    const index = ["index-pack", "--stdin", "--fix-thin", "--strict", `--max-input-size=${MAX_PUSH_BYTES}`];
    await git(folder, index, { env, input: pack, signal });
    await inspect({
      read: (args, input) => git(folder, args, { env, input, signal }),
      stream: (blob) => streamBlob(folder, blob, env),
    });
    // git starts to use a pack when its index appears, so that goes last.
    const names = await readdir(join(quarantine, "pack"));
    for (const name of names.toSorted((a, b) => Number(a.endsWith(".idx")) - Number(b.endsWith(".idx"))))
      await rename(join(quarantine, "pack", name), join(objects, "pack", name));
  } finally {
    await rm(quarantine, { recursive: true, force: true });
  }
}
