// Each sandbox gets a cgroup inside the server's own, wherever the host lets the server create one.
import { accessSync, constants, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { rmdir } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { shellQuote } from "#core/shell-quote.ts";

export const CONTROLLERS = ["memory", "pids", "cpu"] as const;
export type Controller = (typeof CONTROLLERS)[number];

export interface Hierarchy {
  folder: string;
  version: 1 | 2;
}

export interface CgroupLimits {
  memoryBytes: number;
  tasks: number;
  cpus?: number;
}

const CPU_PERIOD_US = 100_000;
/** In version 2, a cgroup whose children have limits may hold no processes, so the server moves into this child. */
const SERVER_CGROUP = "switchboard-server";

/** Returns the folder of a process's cgroup for a controller, given its /proc/self/cgroup and /proc/self/mountinfo. */
export function locateCgroup(controller: Controller, memberships: string, mountinfo: string): Hierarchy | undefined {
  const entries = memberships.split("\n").flatMap((line) => {
    const [, controllers, path] = /^\d+:([^:]*):(.*)$/.exec(line) ?? [];
    return path ? [{ controllers: controllers?.split(",") ?? [], path }] : [];
  });
  const own = entries.find(({ controllers }) => controllers.includes(controller));
  const path = (own ?? entries.find(({ controllers }) => controllers[0] === ""))?.path;
  for (const line of mountinfo.split("\n")) {
    const [[, , , root = "", mountPoint = ""] = [], [type, , options = ""] = []] = line
      .split(" - ")
      .map((half) => half.split(" "));
    const matches = own ? type === "cgroup" && options.split(",").includes(controller) : type === "cgroup2";
    if (matches && path && !relative(root, path).startsWith(".."))
      return { folder: join(mountPoint, relative(root, path)), version: own ? 1 : 2 };
  }
  return undefined;
}

const words = (file: string): string[] => readFileSync(file, "latin1").split(/\s+/).filter(Boolean);

function ancestorsOf(pid: string): string[] {
  const parent = /^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "latin1"))?.[1] ?? "0";
  return parent === "0" ? [pid] : [pid, ...ancestorsOf(parent)];
}

/** Lets the children of a version 2 cgroup use a controller. Throws if the cgroup is not the server's to rearrange. */
function enableController(folder: string, controller: Controller): void {
  if (words(join(folder, "cgroup.subtree_control")).includes(controller)) return;
  if (!words(join(folder, "cgroup.controllers")).includes(controller)) throw new Error("It is not delegated.");
  const members = words(join(folder, "cgroup.procs"));
  const launchers = ancestorsOf(String(process.pid));
  if (!members.every((pid) => launchers.includes(pid) || ancestorsOf(pid).includes(String(process.pid))))
    throw new Error("Other programs share the cgroup.");
  mkdirSync(join(folder, SERVER_CGROUP), { recursive: true });
  for (const pid of members) writeFileSync(join(folder, SERVER_CGROUP, "cgroup.procs"), pid);
  writeFileSync(join(folder, "cgroup.subtree_control"), `+${controller}`);
}

/** A server that was killed leaves its empty cgroups behind. The kernel refuses to remove one that is in use. */
function removeAbandoned(folder: string): void {
  for (const name of readdirSync(folder)) {
    const owner = /^switchboard-(\d+)-\d+$/.exec(name)?.[1];
    if (owner && !existsSync(`/proc/${owner}`)) rmdir(join(folder, name)).catch(() => {});
  }
}

function findParent(controller: Controller): Hierarchy | undefined {
  try {
    const [memberships = "", mountinfo = ""] = ["cgroup", "mountinfo"].map((name) =>
      readFileSync(`/proc/self/${name}`, "utf8"),
    );
    const own = locateCgroup(controller, memberships, mountinfo);
    if (!own) return undefined;
    const folder = basename(own.folder) === SERVER_CGROUP ? dirname(own.folder) : own.folder;
    accessSync(folder, constants.W_OK);
    if (own.version === 2) enableController(folder, controller);
    removeAbandoned(folder);
    return { ...own, folder };
  } catch {
    return undefined;
  }
}

let parents: Map<Controller, Hierarchy> | undefined;

/** Returns the controllers that the host delegates to the server, each with the cgroup to create children in. */
export function delegatedControllers(): Map<Controller, Hierarchy> {
  parents ??= new Map(
    CONTROLLERS.flatMap((controller) => {
      const parent = findParent(controller);
      return parent ? [[controller, parent] as const] : [];
    }),
  );
  return parents;
}

/** Returns the files to write, in order. Even with no quota, a CPU cgroup makes a whole sandbox count as one task. */
function settings(controller: Controller, version: 1 | 2, limits: CgroupLimits): Record<string, number | string> {
  const { memoryBytes, tasks, cpus } = limits;
  if (controller === "pids") return { "pids.max": tasks };
  if (controller === "memory")
    return version === 1
      ? { "memory.limit_in_bytes": memoryBytes, "memory.memsw.limit_in_bytes": memoryBytes }
      : { "memory.max": memoryBytes, "memory.swap.max": 0 };
  if (!cpus) return {};
  const quota = Math.max(1000, Math.round(cpus * CPU_PERIOD_US));
  return version === 1 ? { "cpu.cfs_quota_us": quota } : { "cpu.max": `${quota} ${CPU_PERIOD_US}` };
}

let created = 0;

export class Cgroup {
  private readonly groups = new Map<Controller, Hierarchy>();

  constructor(limits: CgroupLimits) {
    const name = `switchboard-${process.pid}-${created++}`;
    for (const [controller, { folder: parent, version }] of delegatedControllers()) {
      const folder = join(parent, name);
      try {
        mkdirSync(folder, { recursive: true });
        this.groups.set(controller, { folder, version });
        for (const [file, value] of Object.entries(settings(controller, version, limits)))
          writeFileSync(join(folder, file), String(value));
      } catch {
        // A kernel may lack a file, such as the one for swap. Polling still enforces the limits.
      }
    }
  }

  has(controller: Controller): boolean {
    return this.groups.has(controller);
  }

  /** Returns shell commands by which a process joins. Version 1's `tasks` avoids a lock that takes milliseconds. */
  joinScript(): string {
    const files = [...this.groups.values()].map(({ folder, version }) =>
      join(folder, version === 1 ? "tasks" : "cgroup.procs"),
    );
    return [...new Set(files)].map((file) => `echo 0 >${shellQuote(file)}`).join("\n");
  }

  /** Whether the kernel has killed a process in the cgroup for lack of memory. */
  ranOutOfMemory(): boolean {
    const memory = this.groups.get("memory");
    const file = memory && join(memory.folder, memory.version === 1 ? "memory.oom_control" : "memory.events");
    return file !== undefined && existsSync(file) && /^oom_kill [1-9]/m.test(readFileSync(file, "latin1"));
  }

  /** Removes the cgroup, once the kernel has finished with its killed processes. */
  async remove(): Promise<void> {
    const folders = new Set([...this.groups.values()].map((group) => group.folder));
    this.groups.clear();
    for (const folder of folders) {
      for (let waitMs = 5; waitMs < 30_000 && existsSync(folder); waitMs *= 2)
        await rmdir(folder).catch(() => sleep(waitMs, undefined, { ref: false }));
    }
  }
}
