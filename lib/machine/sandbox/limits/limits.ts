import { MIB } from "#core/http.ts";
import type { SandboxConfig } from "#platform/config/blocks/sandbox.ts";
import { Cgroup } from "./cgroup.ts";
import { DiskWatch } from "./disk.ts";
import { yieldProcessors } from "./priority.ts";
import { isIdle, listProcesses, memoryOf } from "./processes.ts";

export interface Limits extends Pick<SandboxConfig, "maxProcesses" | "maxMemoryMb" | "maxFileMb" | "maxCpus"> {
  /** A folder on the disk that the sandbox must not fill. */
  disk?: string;
}

const WATCH_MS = 500;
const PRIORITY_RETRY_MS = 110;
/** The most processes in an idle sandbox: the outer and the inner bubblewrap, its init and the exec server. */
const OWN_PROCESSES = 4;
/** The kernel's limits count threads too. */
const THREADS_PER_PROCESS = 8;
/** Headroom for the user's process limit, which counts all sandboxes together. It slows a fork bomb until the next poll. */
const SPARE_TASKS = 8192;

/** How many calls a sandbox has been sent, and how many of them are still running. */
type Calls = () => { made: number; open: number };

/** Enforces the limits on one start of a sandbox: through the kernel where it can, and otherwise by polling. */
export class Limiter {
  private readonly limits: Limits;
  private readonly cgroup?: Cgroup;
  private readonly disk?: DiskWatch;
  private pid = 0;
  private timer?: NodeJS.Timeout;

  /** The server's own short scripts go without a cgroup, which can take milliseconds to join. */
  constructor(limits: Limits, { cgroup }: { cgroup: boolean }) {
    const { maxMemoryMb, maxProcesses, maxCpus, disk } = limits;
    this.limits = limits;
    this.disk = disk ? new DiskWatch(disk) : undefined;
    const tasks = (maxProcesses + OWN_PROCESSES) * THREADS_PER_PROCESS;
    if (cgroup) this.cgroup = new Cgroup({ memoryBytes: maxMemoryMb * MIB, tasks, cpus: maxCpus });
  }

  /** Returns the script that puts a process under the kernel's limits. If memory runs out, sandboxes are killed first. */
  script(): string {
    const { maxFileMb, maxProcesses } = this.limits;
    return `{
ulimit -c 0
ulimit -f ${Math.min(maxFileMb, this.disk?.largestFileMib() ?? maxFileMb) * 1024}
ulimit -u ${maxProcesses * THREADS_PER_PROCESS + SPARE_TASKS}
echo 900 >/proc/self/oom_score_adj
${this.cgroup?.joinScript() ?? ""}
} 2>/dev/null`;
  }

  /**
   * Returns the reason to stop the sandbox if it ran out of memory or is filling the disk. The kernel may have ended a
   * command for either, so this is cheap enough to ask after each one.
   */
  recentExcess(): string | undefined {
    if (this.cgroup?.ranOutOfMemory()) return this.tooMuchMemory();
    if (this.disk?.isFilling(() => this.processes()))
      return "The server's disk is nearly full. Delete what is not needed.";
    return undefined;
  }

  /** Whether the sandbox has no process but its own. */
  isIdle(): boolean {
    return isIdle(this.processes());
  }

  private processes(): number[] {
    return listProcesses(this.pid, this.limits.maxProcesses + OWN_PROCESSES);
  }

  private tooMuchMemory(): string {
    return `It used more than ${this.limits.maxMemoryMb} MB of memory.`;
  }

  private findExcess(pids: number[]): string | undefined {
    const { maxProcesses, maxMemoryMb } = this.limits;
    if (pids.length > maxProcesses + OWN_PROCESSES) return `It had more than ${maxProcesses} processes.`;
    if (this.cgroup?.has("memory")) return undefined;
    return memoryOf(pids) > maxMemoryMb * 1024 ? this.tooMuchMemory() : undefined;
  }

  /** Polls the sandbox whose first process is `pid`, until `release` is called or a limit is passed. */
  watch(pid: number, onExcess: (reason: string) => void, calls: Calls = () => ({ made: 1, open: 1 })): void {
    this.pid = pid;
    // An idle sandbox with no call open stays idle until its next call, so it is skipped. Most are waiting for a model.
    let emptyAfter: number | undefined;
    let nextCount = performance.now() + WATCH_MS;

    const check = (): string | undefined => {
      const { made, open } = calls();
      if (made === emptyAfter) return undefined;
      const excess = this.recentExcess();
      if (excess || performance.now() < nextCount) return excess;
      const pids = this.processes();
      emptyAfter = open === 0 && isIdle(pids) ? made : undefined;
      this.disk?.settle(pids);
      const hasYielded = this.cgroup?.has("cpu") || yieldProcessors(pids);
      nextCount = performance.now() + (hasYielded ? WATCH_MS : PRIORITY_RETRY_MS);
      return this.findExcess(pids);
    };
    const schedule = (): void => {
      const untilCount = nextCount - performance.now();
      const waitMs = Math.min(untilCount > 0 ? untilCount + 1 : WATCH_MS, this.disk?.safeMs() ?? WATCH_MS);
      this.timer = setTimeout(() => {
        const excess = check();
        if (excess) onExcess(excess);
        else schedule();
      }, waitMs).unref();
    };
    schedule();
  }

  /** Call this once the sandbox has stopped. */
  release(): void {
    clearTimeout(this.timer);
    this.cgroup?.remove();
  }
}
