// Sandboxes share one user namespace, which the server creates once and keeps open. Root in it is the same unprivileged
// user that runs commands on the host's system, so a workspace's files suit both kinds of sandbox. Its other 65,535 ids
// are a range that nothing else on the host uses.
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { accessSync, chmodSync, constants, existsSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { resolve } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { messageOf } from "#core/errors.ts";
import { execScript } from "#machine/shells/scripts.ts";
import { runScript } from "#machine/shells/shell.ts";
import { takeShell } from "#machine/shells/spares.ts";
import { namespaceCure } from "./namespace-cure.ts";
import { findProgram, systemProgram } from "./programs.ts";

/** A root server stays root under a user namespace, so its sandboxes run as this user instead. */
export const NOBODY = 65_534;
export const isRoot: boolean = process.getuid?.() === 0;

const RANGE_SIZE = 65_535;
/** A root server's range. It is above the ids that `useradd` and systemd's containers are given. */
const ROOT_RANGE_START = 0x7000_0001;

export interface Problem {
  cause: string;
  cure: string;
}

/** Returns the first id of a large enough range that /etc/subuid or /etc/subgid gives to the user. */
export function findRange(file: string, { username, uid }: { username: string; uid: number }): number | undefined {
  const entry = file
    .split("\n")
    .map((line) => line.trim().split(":"))
    .find(([owner, , count]) => (owner === username || owner === String(uid)) && Number(count) >= RANGE_SIZE);
  return entry && Number(entry[1]);
}

async function mapIds(pid: number): Promise<Problem | undefined> {
  if (isRoot) {
    for (const map of ["uid_map", "gid_map"])
      writeFileSync(`/proc/${pid}/${map}`, `0 ${NOBODY} 1\n1 ${ROOT_RANGE_START} ${RANGE_SIZE}\n`);
    return undefined;
  }
  const user = userInfo();
  for (const kind of ["uid", "gid"] as const) {
    const file = `/etc/sub${kind}`;
    const start = findRange(existsSync(file) ? readFileSync(file, "utf8") : "", user);
    if (start === undefined)
      return {
        cause: `${file} gives ${user.username} no range of 65,536 ids.`,
        cure: `Give it a range that no other user has: sudo usermod --add-subuids 1000000-1065535 --add-subgids 1000000-1065535 ${user.username}`,
      };
    const program = findProgram(`new${kind}map`);
    if (!program)
      return { cause: `new${kind}map is not on PATH.`, cure: "Install the uidmap package (shadow-utils on Fedora)." };
    await promisify(execFile)(program, [pid, 0, user[kind], 1, 1, start, RANGE_SIZE].map(String));
  }
  return undefined;
}

let namespace: string | undefined;

/** Creates the user namespace. Returns the reason if this host cannot have one. */
export async function openIdRange(): Promise<Problem | undefined> {
  if (namespace) return undefined;
  const holder = spawn(systemProgram("unshare"), ["--user", systemProgram("cat")]);
  try {
    // The echo shows that the process is in its new namespace.
    holder.stdin.on("error", () => {}).write("\n");
    const stderr = text(holder.stderr);
    const isReady = await Promise.race([once(holder.stdout, "data"), once(holder, "close").then(() => false)]);
    if (!isReady) throw new Error(await stderr);
    const problem = await mapIds(holder.pid ?? 0);
    if (!problem) namespace = `/proc/${process.pid}/fd/${openSync(`/proc/${holder.pid}/ns/user`, "r")}`;
    return problem;
  } catch (error) {
    const setuid = "newuidmap is setuid, so a systemd unit must not set NoNewPrivileges.";
    const cure = isRoot ? namespaceCure() : `${setuid} ${namespaceCure()}`;
    return { cause: `A range of ids cannot be mapped: ${messageOf(error).trim()}.`, cure };
  } finally {
    holder.stdin.end();
  }
}

/** Returns the command, changed to run as root of the sandboxes' user namespace. */
export function inIdRange(command: string[]): string[] {
  return [systemProgram("nsenter"), `--user=${namespace}`, "--", ...command];
}

/** Returns the command, changed so that it may handle files that any of a sandbox's users own. */
export function asOwnerOfAll(command: string[]): string[] {
  return isRoot || !namespace ? command : inIdRange(command);
}

/** Takes back a folder that a sandbox has closed to the server, or has given to another of its users. */
export function reclaimFolder(path: string): void {
  try {
    accessSync(path, constants.R_OK | constants.W_OK | constants.X_OK);
  } catch {
    const [program = "", ...args] = asOwnerOfAll([systemProgram("chown"), "0:0", path]);
    if (namespace) execFileSync(program, args);
    chmodSync(path, 0o755);
  }
}

/** Deletes a folder, whoever in a sandbox owns its files, and even if it has read-only subfolders, as Go's cache does. */
export async function removeFolder(folder: string): Promise<void> {
  const script = 'rm -rf "$0" 2>/dev/null || { chmod -R u+rwX "$0"; rm -rf "$0"; }';
  const command = asOwnerOfAll(["sh", "-c", script, resolve(folder)]);
  const shell = runScript(execScript(command, { PATH: process.env.PATH }), takeShell);
  const [stderr, [code]] = await Promise.all([text(shell.stderr), once(shell, "close")]);
  if (code !== 0) throw new Error(`Cannot delete ${folder}: ${stderr.trim().slice(-2000)}`);
}
