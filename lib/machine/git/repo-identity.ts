// This file is also bundled into the plugin for a user's own OpenCode, so it imports only Node's modules and address.ts.
import { execFile } from "node:child_process";
import { realpath } from "node:fs/promises";
import { posix, resolve } from "node:path";
import { unescape as decode } from "node:querystring";
import { promisify } from "node:util";
import { isLocal, parseRemote } from "./address.ts";

const MAX_HOPS = 4;

const isPath = (address: string): boolean => isLocal(address) || /^file:/i.test(address);

/** Normalizes any of a repo's addresses to `https://host/path` or an absolute path, without credentials. */
export function repoIdentity(address: string): string {
  if (address.startsWith("/")) return posix.normalize(address).replace(/(.)(\/\.git)?\/*$/, "$1");
  // People also write an address without its scheme, as in `host/owner/repo`.
  const url = parseRemote(isLocal(address) ? `ssh://${address}` : address);
  if (!url) return address;
  if (url.protocol === "file:") return repoIdentity(decode(url.pathname));
  const host = url.hostname.toLowerCase().replace(/^(www|ssh|altssh)\.(?=.+\.)/, "");
  // An SSH port is ignored, but a different HTTP port means a different server.
  const port = url.protocol.startsWith("http") && url.port ? `:${url.port}` : "";
  const normalized = posix.normalize(decode(url.pathname)).toLowerCase();
  // Azure DevOps has one path for SSH, and another for HTTPS.
  const path = host === "dev.azure.com" ? normalized.replace(/^\/v3(\/[^/]+\/[^/]+)/, "$1/_git") : normalized;
  return `https://${host}${port}${path.replace(/\/?(\.git)?\/?$/, "")}`;
}

async function tryGit(folder: string, ...args: string[]): Promise<string | undefined> {
  const env = { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined };
  return promisify(execFile)("git", ["-C", folder, ...args], { env }).then(
    ({ stdout }) => stdout.trim(),
    () => undefined,
  );
}

/** Returns the folder that identifies a project, given any of its subfolders or worktrees. */
export async function projectFolder(folder: string): Promise<string> {
  const found = (await tryGit(folder, "rev-parse", "--path-format=absolute", "--git-common-dir")) ?? folder;
  return repoIdentity(await realpath(found).catch(() => found));
}

/** Like `repoIdentity`, but follows a local clone's `origin`, so that a clone has the identity of its source. */
export async function resolveRepoIdentity(address: string, hops = MAX_HOPS): Promise<string> {
  if (!isPath(address)) return repoIdentity(address);
  const folder = await projectFolder(repoIdentity(address));
  const origin = hops > 0 && (await tryGit(folder, "remote", "get-url", "origin"));
  if (!origin) return folder;
  return resolveRepoIdentity(origin.includes(":") ? origin : resolve(folder, origin), hops - 1);
}
