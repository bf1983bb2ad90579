import { existsSync, lstatSync, readlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Duplex } from "node:stream";
import { killGroup } from "#core/kill-group.ts";
import { execScript } from "#machine/shells/scripts.ts";
import { EXTRA_DESCRIPTOR, runScript, type Shell } from "#machine/shells/shell.ts";
import { takeShell } from "#machine/shells/spares.ts";
import { inIdRange, isRoot, NOBODY } from "./ids.ts";
import { findProgram, systemProgram } from "./programs.ts";
import { type Overlay, withOverlays } from "./root/overlay.ts";
import { SECCOMP_FILTER } from "./seccomp.ts";
import { Staging } from "./staging.ts";

export { findProgram, isRoot, NOBODY };

export const SYSTEM_FOLDERS = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"] as const;

/** Returns arguments that mount each existing host path read-only at the same path. Top-level links stay links. */
export function systemMounts(paths: readonly string[]): string[] {
  return paths.filter(existsSync).flatMap((path) => {
    const isTopLink = dirname(path) === "/" && lstatSync(path).isSymbolicLink();
    return isTopLink ? ["--symlink", readlinkSync(path), path] : ["--ro-bind", path, path];
  });
}

const SHARED_MEMORY_BYTES = 512 * 1024 ** 2;

export const NODE_PREFIX = "/opt/node";

/** Returns parts of the server's own Node to mount. Only these are mounted, because the prefix may be somebody's home. */
export function nodeFolders(names: readonly string[]): Record<string, string> {
  const prefix = dirname(dirname(process.execPath));
  const found = names.filter((name) => existsSync(join(prefix, name)));
  return Object.fromEntries(found.map((name) => [join(NODE_PREFIX, name), join(prefix, name)]));
}

export function tmpfs(path: string, bytes?: number): string[] {
  return ["--perms", "1777", ...(bytes ? ["--size", String(bytes)] : []), "--tmpfs", path];
}

export function bindMounts(kind: "--bind" | "--ro-bind", paths: Record<string, string> = {}): string[] {
  return Object.entries(paths).flatMap(([inside, outside]) => [kind, outside, inside]);
}

const isBind = (arg: string | undefined): boolean => /^--(ro-)?bind$/.test(arg ?? "");

/** Creates mounts' parent folders explicitly. bubblewrap would make them owner-only, which would lock NOBODY out. */
function parentFolders(mounts: readonly string[]): string[] {
  const targets = mounts.filter((_arg, index) => isBind(mounts[index - 2]));
  return [...new Set(targets.map(dirname))]
    .filter((path) => /^\/(etc|opt|run|home|usr|var|repos)\b/.test(path))
    .flatMap((path) => ["--dir", path]);
}

/** What root needs to install packages and run services. None of them applies outside the sandbox's own ids. */
const ROOT_CAPABILITIES = [
  ...["CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "SETUID", "SETGID", "SETPCAP", "SETFCAP"],
  ...["KILL", "SYS_CHROOT", "NET_BIND_SERVICE"],
];

const addCapabilities = (names: string[]): string[] => names.flatMap((name) => ["--cap-add", `CAP_${name}`]);

export interface Confinement {
  mounts: string[];
  cwd: string;
  env: Record<string, string>;
  command: string[];
  /** Shares the host's network. Otherwise the sandbox has only its own loopback. */
  network?: boolean;
  /** Runs the command as root of the sandboxes' range of ids, which must be open. */
  asRoot?: boolean;
  /** The host folder to use as a writable `/`. Otherwise `/` is empty and read-only. It needs `asRoot`. */
  root?: string;
  /** Overlays to mount first, so that `root` and `mounts` can name their merged folders. They need `asRoot`. */
  overlays?: Overlay[];
}

/** Returns bubblewrap's options for whom the command runs as, and the command that goes with them. */
function identity({ asRoot, command }: Confinement): { options: string[]; command: string[] } {
  if (asRoot) return { options: addCapabilities(ROOT_CAPABILITIES), command };
  if (!isRoot) return { options: ["--unshare-user", "--disable-userns"], command };
  const setpriv = "/opt/bin/setpriv";
  const dropRoot = [`--reuid=${NOBODY}`, `--regid=${NOBODY}`, "--clear-groups", "--inh-caps=-all", "--no-new-privs"];
  return {
    options: [
      ...addCapabilities(["SETUID", "SETGID"]),
      ...["--dir", "/opt/bin", "--ro-bind", systemProgram("setpriv"), setpriv],
    ],
    command: [setpriv, ...dropRoot, ...command],
  };
}

function bubblewrapArguments(confinement: Confinement): string[] {
  const { mounts, cwd, network, root } = confinement;
  const { options, command } = identity(confinement);
  return [
    ...["--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"],
    ...(network ? [] : ["--unshare-net"]),
    ...["--hostname", "sandbox", "--die-with-parent", "--new-session", "--cap-drop", "ALL", ...options],
    ...(SECCOMP_FILTER ? ["--seccomp", String(EXTRA_DESCRIPTOR)] : []),
    ...(root ? ["--bind", root, "/"] : parentFolders(mounts)),
    ...["--proc", "/proc", "--dev", "/dev", ...tmpfs("/dev/shm", SHARED_MEMORY_BYTES), "--remount-ro", "/dev"],
    ...mounts,
    ...(root ? [] : ["--remount-ro", "/"]),
    ...["--chdir", cwd, "--", ...command],
  ];
}

function commandLine(confinement: Confinement): string[] {
  const bwrap = findProgram("bwrap") ?? "bwrap";
  if (!confinement.asRoot) return [bwrap, ...bubblewrapArguments(confinement)];
  const staging = new Staging();
  const reach = isRoot ? staging.reach : (path: string) => path;
  const { root, mounts, overlays = [] } = confinement;
  const args = bubblewrapArguments({
    ...confinement,
    root: root && reach(root),
    mounts: mounts.map((arg, index) => (isBind(mounts[index - 1]) ? reach(arg) : arg)),
  });
  return staging.wrap(bwrap, inIdRange(withOverlays(overlays, reach, [reach(bwrap), ...args])));
}

/** Starts a sandbox in the shell that `open` returns. `limits` is a bash script that runs first, on the host. */
export function runConfined<Started extends Shell>(
  confinement: Confinement,
  open: () => Started,
  limits?: string,
): Started {
  const limited = limits ? [systemProgram("bash"), "--norc", "-c", `${limits}\nexec "$@"`, "sandbox"] : [];
  const command = [...limited, ...commandLine(confinement)];
  // `--clearenv` would leave the server's variables readable in /proc, so bubblewrap itself gets only these.
  const child = runScript(execScript(command, confinement.env), open);
  const filter = child.stdio[EXTRA_DESCRIPTOR] as Duplex | undefined;
  filter?.on("error", () => {}).end(SECCOMP_FILTER ?? "", () => filter.destroy());
  // If bubblewrap is killed just after starting, its child waits for it forever and keeps our pipes open.
  child.once("exit", (_code, signal) => signal && killGroup(child));
  return child;
}

/** Starts a sandbox in a spare shell. */
export const spawnConfined = (confinement: Confinement, limits?: string): Shell =>
  runConfined(confinement, takeShell, limits);
