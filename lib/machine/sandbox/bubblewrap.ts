import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { killGroup } from "#core/kill-group.ts";

/** A root server stays root under a user namespace, so its sandboxes run as this user instead. */
export const NOBODY = 65_534;
export const isRoot: boolean = process.getuid?.() === 0;

export function findProgram(name: string): string | undefined {
  const folders = (process.env.PATH ?? "").split(":").filter((folder) => folder.startsWith("/"));
  const found = folders.map((folder) => join(folder, name)).find(existsSync);
  return found && realpathSync(found);
}

/** Returns arguments that mount each existing host path read-only at the same path. Top-level links stay links. */
export function systemMounts(paths: readonly string[]): string[] {
  return paths.filter(existsSync).flatMap((path) => {
    const isTopLink = dirname(path) === "/" && lstatSync(path).isSymbolicLink();
    return isTopLink ? ["--symlink", readlinkSync(path), path] : ["--ro-bind", path, path];
  });
}

const SHARED_MEMORY_BYTES = 512 * 1024 ** 2;

export const NODE_PREFIX = "/opt/node";

/** Mounts the server's own Node. Only these folders are mounted, because the prefix may be somebody's home. */
export function nodeMounts(folders: readonly string[]): string[] {
  const prefix = dirname(dirname(process.execPath));
  return folders.flatMap((folder) => ["--ro-bind-try", join(prefix, folder), join(NODE_PREFIX, folder)]);
}

export function tmpfs(path: string, bytes?: number): string[] {
  return ["--perms", "1777", ...(bytes ? ["--size", String(bytes)] : []), "--tmpfs", path];
}

/** Creates mounts' parent folders explicitly. bubblewrap would make them owner-only, which would lock NOBODY out. */
function parentFolders(mounts: readonly string[]): string[] {
  const targets = mounts.flatMap((arg, index) => (/^--(ro-)?bind/.test(arg) ? (mounts[index + 2] ?? []) : []));
  return [...new Set(targets.map(dirname))]
    .filter((path) => /^\/(etc|opt|run|home|usr|repos)\b/.test(path))
    .flatMap((path) => ["--dir", path]);
}

export interface Confinement {
  mounts: string[];
  cwd: string;
  env: Record<string, string>;
  /** Shares the host's network. Otherwise the sandbox has only its own loopback. */
  network?: boolean;
  command: string[];
}

export function spawnConfined({ mounts, cwd, env, network, command }: Confinement): ChildProcessWithoutNullStreams {
  const setpriv = "/opt/bin/setpriv";
  const privileges = isRoot
    ? [
        "--cap-add",
        "CAP_SETUID",
        "--cap-add",
        "CAP_SETGID",
        "--dir",
        "/opt/bin",
        "--ro-bind",
        findProgram("setpriv") ?? "/usr/bin/setpriv",
        setpriv,
      ]
    : ["--unshare-user", "--disable-userns"];
  const dropRoot = isRoot
    ? [setpriv, `--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups", "--inh-caps=-all", "--no-new-privs"]
    : [];
  const args = [
    ...[
      "--unshare-pid",
      "--unshare-ipc",
      "--unshare-uts",
      "--unshare-cgroup-try",
      ...(network ? [] : ["--unshare-net"]),
    ],
    ...["--hostname", "sandbox", "--die-with-parent", "--new-session", "--cap-drop", "ALL", ...privileges],
    ...[
      "--proc",
      "/proc",
      "--dev",
      "/dev",
      ...tmpfs("/dev/shm", SHARED_MEMORY_BYTES),
      "--remount-ro",
      "/dev",
      ...parentFolders(mounts),
      ...mounts,
    ],
    ...["--remount-ro", "/", "--chdir", cwd, "--", ...dropRoot, ...command],
  ];
  // `--clearenv` would leave the server's variables readable in /proc, so bubblewrap itself gets only these.
  // Detached, so that Ctrl-C reaches the server alone, which then hands its runs over.
  const child = spawn(findProgram("bwrap") ?? "bwrap", args, { env: env as NodeJS.ProcessEnv, detached: true });
  // If bubblewrap is killed just after starting, its child waits for it forever and keeps our pipes open.
  child.once("exit", (_code, signal) => signal && killGroup(child));
  return child;
}
