// A mirror keeps its repo's Git LFS objects where git-lfs expects them. Only the server talks to the repo's host.

import { createHash } from "node:crypto";
import { once } from "node:events";
import { createWriteStream, existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { AppError } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import { cliCommand } from "#core/program.ts";
import type { Services } from "#core/services.ts";
import { findProgram } from "#machine/sandbox/bubblewrap.ts";
import { credentialsFor } from "../credentials.ts";
import { git, spawnGit } from "../git.ts";
import type { Mirror } from "../mirror.ts";

export const MAX_POINTER_BYTES = 1024;
const MAX_OBJECT_BYTES = 2 * 1024 ** 3;
const IDS_PER_PUSH = 500;
const POINTER =
  /^version https:\/\/git-lfs\.github\.com\/spec\/v1\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\nsize (\d+)\n$/;

export interface LfsObject {
  oid: string;
  size: number;
}

export function parsePointer(bytes: Buffer): LfsObject | undefined {
  const [, oid, size] = POINTER.exec(bytes.toString("latin1")) ?? [];
  return oid ? { oid, size: Number(size) } : undefined;
}

export function lfsObjectPath({ folder }: Pick<Mirror, "folder">, oid: string): string {
  return join(folder, "lfs/objects", oid.slice(0, 2), oid.slice(2, 4), oid);
}

function lfsCommand({ repo }: Mirror, ...args: string[]): string[] {
  if (!findProgram("git-lfs"))
    throw new AppError("setup", `The server has no git-lfs. An admin can install it with ${cliCommand("setup")}.`);
  // An outside repo's .lfsconfig could point the server at any address.
  if (repo.anonymousEnv) throw new AppError("forbidden", "Git LFS is served only for registered repos.");
  const settings = [`remote.origin.url=${repo.url}`, "lfs.locksverify=false", "lfs.transfer.maxretries=2"];
  return [...settings.flatMap((setting) => ["-c", setting]), "lfs", ...args];
}

/** Downloads the objects of a commit's files that the mirror lacks. */
export async function fetchLfsObjects(
  services: Services,
  mirror: Mirror,
  commit: string,
  signal?: AbortSignal,
): Promise<void> {
  const env = await credentialsFor(services, mirror.repo);
  await git(mirror.folder, lfsCommand(mirror, "fetch", "origin", commit), { env, signal });
}

/** Returns whether the mirror has an object, after trying to download it if it did not. */
export async function ensureLfsObject(
  services: Services,
  mirror: Mirror,
  { oid, size }: LfsObject,
  signal: AbortSignal,
): Promise<boolean> {
  if (existsSync(lfsObjectPath(mirror, oid))) return true;
  // Smudging a pointer is the only command that downloads an object by its id.
  const child = spawnGit(mirror.folder, lfsCommand(mirror, "smudge"), await credentialsFor(services, mirror.repo));
  child.stdout.resume();
  child.stderr.resume();
  child.stdin
    .on("error", () => {})
    .end(`version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${size}\n`);
  await once(child, "close", { signal }).finally(() => child.kill());
  return existsSync(lfsObjectPath(mirror, oid));
}

/** Stores an object that a sandbox sent, if its content matches its id. */
export async function storeLfsObject({ env }: Services, mirror: Mirror, oid: string, body: Readable): Promise<void> {
  const partial = join(env.home, "trash", newId("lfs"));
  const digest = createHash("sha256");
  async function* measured(): AsyncGenerator<Buffer> {
    let size = 0;
    for await (const chunk of body) {
      size += chunk.length;
      if (size > MAX_OBJECT_BYTES) throw new AppError("invalid", "A Git LFS file may be up to 2 GiB.");
      digest.update(chunk);
      yield chunk;
    }
  }
  try {
    await mkdir(dirname(partial), { recursive: true });
    await pipeline(measured, createWriteStream(partial, { mode: 0o644 }));
    if (digest.digest("hex") !== oid) throw new AppError("invalid", `The content does not match the id ${oid}.`);
    await mkdir(dirname(lfsObjectPath(mirror, oid)), { recursive: true });
    await rename(partial, lfsObjectPath(mirror, oid));
  } finally {
    await rm(partial, { force: true });
  }
}

/** Uploads objects from the mirror to the repo's host. Those that it has already are skipped. */
export async function uploadLfsObjects(
  services: Services,
  mirror: Mirror,
  oids: readonly string[],
  signal: AbortSignal,
): Promise<void> {
  for (let start = 0; start < oids.length; start += IDS_PER_PUSH) {
    const args = lfsCommand(mirror, "push", "--object-id", "origin", ...oids.slice(start, start + IDS_PER_PUSH));
    await git(mirror.folder, args, { env: await credentialsFor(services, mirror.repo), signal });
  }
}
