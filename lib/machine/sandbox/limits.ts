import { readdirSync, readFileSync } from "node:fs";
import { freeMibIn, LOW_DISK_MIB } from "#core/disk.ts";
import type { SandboxConfig } from "#platform/config/blocks/sandbox.ts";

export interface Limits extends Pick<SandboxConfig, "maxProcesses" | "maxMemoryMb" | "maxFileMb"> {
  /** A folder on the disk that the sandbox must not fill. */
  disk?: string;
}

const WATCH_MS = 500;
/** The processes in an idle sandbox: bubblewrap, its init and the exec server. */
const OWN_PROCESSES = 3;
/**
 * Headroom for the kernel's process limit, which counts threads and, under a root server, all sandboxes together. That
 * limit only slows a fork bomb until the next poll.
 */
const SPARE_TASKS = 8192;
/** How much may still be written to a disk that is already low, so that commands can clean up. */
const LEEWAY_MIB = 16;

/** Wraps a command in the limits that the kernel enforces. If memory runs out, the sandbox is killed first. */
export function withKernelLimits({ maxProcesses, maxFileMb }: Limits, command: string[]): string[] {
  const script = `{ ulimit -c 0; ulimit -f ${maxFileMb * 1024}; ulimit -u ${maxProcesses * 8 + SPARE_TASKS}; echo 900 >/proc/self/oom_score_adj; } 2>/dev/null; exec "$@"`;
  return ["/bin/bash", "--norc", "-c", script, "sandbox", ...command];
}

function inspect(pid: string): { children: string[]; kilobytes: number } {
  try {
    const kilobytes = Number(/^RssAnon:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "latin1"))?.[1] ?? 0);
    const threads = readdirSync(`/proc/${pid}/task`);
    return {
      kilobytes,
      children: threads.flatMap(
        (thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, "latin1").match(/\d+/g) ?? [],
      ),
    };
  } catch {
    // The process has just exited.
    return { children: [], kilobytes: 0 };
  }
}

function measure(root: number, { maxProcesses, maxMemoryMb }: Limits): { excess?: string; isEmpty?: boolean } {
  const pids = [String(root)];
  let total = 0;
  for (const pid of pids) {
    const { children, kilobytes } = inspect(pid);
    pids.push(...children);
    total += kilobytes;
    if (pids.length > maxProcesses + OWN_PROCESSES) return { excess: `It had more than ${maxProcesses} processes.` };
    if (total > maxMemoryMb * 1024) return { excess: `It used more than ${maxMemoryMb} MB of memory.` };
  }
  return { isEmpty: pids.length <= OWN_PROCESSES };
}

/**
 * Returns a check for a disk that is filling up. The database and other runs share the disk, and the writer is unknown,
 * so the check fails for every busy sandbox.
 */
function watchDisk(folder: string | undefined): (isIdle: boolean) => boolean {
  if (!folder) return () => false;
  const floorUnder = (free: number): number => Math.max(1, Math.min(LOW_DISK_MIB, free - LEEWAY_MIB));
  let floor = floorUnder(freeMibIn(folder));
  return (isIdle) => {
    const free = freeMibIn(folder);
    floor = Math.max(isIdle ? 0 : floor, floorUnder(free));
    return !isIdle && free < floor;
  };
}

/**
 * Polls a sandbox's total resource use, and returns a function that stops polling. The kernel could enforce totals only
 * with cgroups, which an ordinary user seldom has.
 */
export function watchLimits(
  pid: number,
  limits: Limits,
  onExcess: (reason: string) => void,
  calls: () => { made: number; open: number } = () => ({ made: 1, open: 1 }),
): () => void {
  // An idle sandbox with no call open stays idle until its next call, so it is skipped. Most are waiting for a model.
  let emptyAfter: number | undefined;
  const isFilling = watchDisk(limits.disk);
  const timer = setInterval(() => {
    const { made, open } = calls();
    if (isFilling(made === emptyAfter)) return onExcess("The server's disk is nearly full. Delete what is not needed.");
    if (made === emptyAfter) return;
    const { excess, isEmpty } = measure(pid, limits);
    emptyAfter = isEmpty && open === 0 ? made : undefined;
    if (excess) onExcess(excess);
  }, WATCH_MS).unref();
  return () => clearInterval(timer);
}
