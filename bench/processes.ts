import { globSync, readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

function read(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

/** Returns the ids of a process and all its descendants. */
export function treeOf(root: number): number[] {
  const pids = readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .map(Number);
  const children = Map.groupBy(pids, (pid) => Number(/^PPid:\s+(\d+)/m.exec(read(`/proc/${pid}/status`))?.[1]));
  const from = (pid: number): number[] => [pid, ...(children.get(pid) ?? []).flatMap(from)];
  return from(root);
}

/** Returns the milliseconds of CPU time that a process's live threads have used. */
export function cpuTimeOf(pid: number): number {
  const threads = globSync(`/proc/${pid}/task/*/schedstat`);
  return threads.reduce((sum, path) => sum + Number(read(path).split(" ")[0]), 0) / 1e6;
}

/** Waits until a process and its descendants have finished their background work, or for `maxMs` at most. */
export async function untilIdle(root: number, maxMs = 10_000): Promise<void> {
  const used = (): number => treeOf(root).reduce((sum, pid) => sum + cpuTimeOf(pid), 0);
  for (let tries = 0; tries < maxMs / 250; tries++) {
    const before = used();
    await sleep(250);
    if (Math.abs(used() - before) < 15) return;
  }
}

/** Returns the processes' proportional set size in MB, which counts each shared page only once. */
export function megabytesOf(pids: number[]): number {
  return (
    pids.reduce((sum, pid) => sum + Number(/^Pss:\s+(\d+)/m.exec(read(`/proc/${pid}/smaps_rollup`))?.[1] ?? 0), 0) /
    1024
  );
}
