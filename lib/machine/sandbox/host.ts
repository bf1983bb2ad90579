import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { machine, tmpdir } from "node:os";
import { join } from "node:path";
import { WORKSPACE } from "#core/constants.ts";
import { NODE_PREFIX, nodeMounts, spawnConfined, systemMounts, tmpfs } from "./bubblewrap.ts";

/** Only shared libraries are mounted, so that a harness host has no shell or other program to run. */
const LIBRARIES = [
  "/lib",
  "/lib64",
  "/usr/lib64",
  `/usr/lib/${machine()}-linux-gnu`,
  "/usr/lib/ld-linux-aarch64.so.1",
  "/etc/ld.so.cache",
];

export interface HostPaths<File extends string> {
  files: Record<File, string>;
  node: string;
}

export interface HostSpec<File extends string> {
  /** The files and folders that the harness needs, keyed by their name in the sandbox. */
  files: Record<File, string>;
  launch(places: HostPaths<File>): { command: string[]; env: Record<string, string> };
}

export interface HostProcess {
  child: ChildProcessWithoutNullStreams;
  /** The empty folder that the harness believes it works in. */
  directory: string;
  /** Returns the pid of the harness itself, which is a descendant of bubblewrap. */
  pid(): number;
}

function innermost(pid: number, depth: number): number {
  if (depth === 0) return pid;
  try {
    return innermost(Number.parseInt(readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8"), 10) || pid, depth - 1);
  } catch {
    return pid;
  }
}

/**
 * Starts a harness unconfined. A node that cannot start sandboxes has no workspaces, so it serves only runs without
 * one.
 */
function spawnBare<File extends string>({ files, launch }: HostSpec<File>): HostProcess {
  const home = mkdtempSync(join(tmpdir(), "switchboard-host-"));
  const directory = join(home, "workspace");
  mkdirSync(directory);
  const { command, env } = launch({ files, node: process.execPath });
  const [program = "", ...args] = command;
  const child = spawn(program, args, {
    cwd: directory,
    env: { ...env, HOME: home } as unknown as NodeJS.ProcessEnv,
    detached: true,
  });
  child.once("close", () => rmSync(home, { recursive: true, force: true }));
  return { child, directory, pid: () => child.pid ?? 0 };
}

/** Starts a harness where it sees its own files, an empty workspace and the loopback, and nothing else. */
export function spawnHost<File extends string>(spec: HostSpec<File>, confined: boolean): HostProcess {
  if (!confined) return spawnBare(spec);
  const entries = Object.entries<string>(spec.files);
  const files = Object.fromEntries(entries.map(([name]) => [name, `/opt/host/${name}`])) as Record<File, string>;
  const { command, env } = spec.launch({ files, node: `${NODE_PREFIX}/bin/node` });
  const child = spawnConfined({
    mounts: [
      ...systemMounts(LIBRARIES),
      ...nodeMounts(["bin/node", "lib"]),
      ...entries.flatMap(([name, path]) => ["--ro-bind", path, `/opt/host/${name}`]),
      ...[...tmpfs("/tmp"), ...tmpfs("/home/host"), "--dir", WORKSPACE],
    ],
    cwd: WORKSPACE,
    env: { ...env, HOME: "/home/host" },
    network: true,
    command,
  });
  // The harness is two levels down: bubblewrap starts an init process, which starts the harness.
  return { child, directory: WORKSPACE, pid: () => innermost(child.pid ?? 0, 2) };
}
