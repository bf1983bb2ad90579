// Reads what a sandbox's processes use from /proc. Any of them may exit while it is being read.
import { lstatSync, readdirSync, readFileSync, readlinkSync, statfsSync, statSync } from "node:fs";

function orElse<Value>(fallback: Value, read: () => Value): Value {
  try {
    return read();
  } catch {
    return fallback;
  }
}

const readProc = (pid: number, file: string): string =>
  orElse("", () => readFileSync(`/proc/${pid}/${file}`, "latin1"));
const field = (content: string, name: string): number =>
  Number(new RegExp(`^${name}:\\s*(\\d+)`, "m").exec(content)?.[1] ?? 0);

function childrenOf(pid: number): number[] {
  const threads = orElse([], () => readdirSync(`/proc/${pid}/task`));
  return threads.flatMap((thread) => readProc(pid, `task/${thread}/children`).match(/\d+/g)?.map(Number) ?? []);
}

/** Lists a process and its descendants. It stops once it has more than `limit`. */
export function listProcesses(root: number, limit: number): number[] {
  const pids = [root];
  for (const pid of pids) if (pids.length <= limit) pids.push(...childrenOf(pid));
  return pids;
}

/** Whether a sandbox holds nothing but bubblewrap's own processes and the one that it started. */
export function isIdle(pids: number[]): boolean {
  const last = pids.at(-1) ?? 0;
  const namespaceIds = /^NSpid:.*\s(\d+)$/m.exec(readProc(last, "status"));
  // The list goes down the tree, so any other process would come after the sandbox's second.
  return namespaceIds?.[1] === "2" && childrenOf(pids.at(-2) ?? 0).join() === String(last);
}

export const isBusy = (pid: number): boolean => /^State:\s*R/m.test(readProc(pid, "status"));

/** Returns the sizes in kB of the files in memory that a process has open, by inode. No process need have them mapped. */
function memoryFiles(pid: number): [number, number][] {
  return orElse([], () => readdirSync(`/proc/${pid}/fd`)).flatMap((descriptor) =>
    orElse<[number, number][]>([], () => {
      const path = `/proc/${pid}/fd/${descriptor}`;
      const stats = readlinkSync(path).startsWith("/memfd:") ? statSync(path) : undefined;
      return stats ? [[stats.ino, stats.blocks / 2]] : [];
    }),
  );
}

/** The folders of a sandbox whose files are kept in memory. */
const MEMORY_FOLDERS = ["/tmp", "/dev/shm", "/run", "/run/lock", "/var/tmp"];
export const TMPFS = 0x0102_1994;

/** Returns the size in kB of the files in a sandbox's temporary folders. `pid` is any process inside it. */
function temporaryFiles(pid: number): number {
  const sizes = MEMORY_FOLDERS.flatMap((folder) =>
    orElse<[number, number][]>([], () => {
      const path = `/proc/${pid}/root${folder}`;
      const stats = lstatSync(path);
      const isMount = stats.isDirectory() && stats.dev !== lstatSync(`${path}/..`).dev;
      const { type, blocks, bfree, bsize } = statfsSync(path);
      return isMount && type === TMPFS ? [[stats.dev, ((blocks - bfree) * bsize) / 1024]] : [];
    }),
  );
  return sumOfDistinct(sizes);
}

function sumOfDistinct(sizes: [id: number, size: number][]): number {
  return [...new Map(sizes).values()].reduce((sum, size) => sum + size, 0);
}

/** Returns the memory that the processes use, in kB. Shared memory is counted once, however many have it mapped. */
export function memoryOf(pids: number[]): number {
  let [own, mapped] = [0, 0];
  for (const pid of pids) {
    const status = readProc(pid, "status");
    own += field(status, "RssAnon");
    if (field(status, "RssShmem") > 0) mapped += field(readProc(pid, "smaps_rollup"), "Pss_Shmem");
  }
  const inside = pids.find((pid) => /^NSpid:.*\s2$/m.test(readProc(pid, "status")));
  const inFiles = sumOfDistinct(pids.flatMap(memoryFiles)) + (inside ? temporaryFiles(inside) : 0);
  return own + Math.max(mapped, inFiles);
}

/** Sums one of the kernel's counters of written bytes. A process's count includes its children that have ended. */
export function bytesWritten(pids: number[], counter: "write_bytes" | "wchar"): number {
  return pids.reduce((sum, pid) => sum + field(readProc(pid, "io"), counter), 0);
}

/**
 * Whether `bytesWritten` misses a live process. A server that is not root cannot read the counters of a sandbox's other
 * users, such as `postgres`.
 */
export function hasUncountedWriter(pids: number[]): boolean {
  return pids.some((pid) => {
    if (readProc(pid, "io")) return false;
    const status = readProc(pid, "status");
    return /^State:\s*[RSD]/m.test(status) && field(status, "Uid") !== process.getuid?.();
  });
}
