// Without a CPU cgroup, the kernel shares the processors among sessions or among processes, so a sandbox that starts
// many takes nearly all of them. Such a sandbox's busy processes are given the lowest priority instead.
import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, constants, setPriority } from "node:os";
import { isBusy } from "./processes.ts";

const LOWEST = constants.priority.PRIORITY_LOW;

function lower(pid: number): boolean {
  try {
    setPriority(pid, LOWEST);
    const session = `/proc/${pid}/autogroup`;
    if (!readFileSync(session, "latin1").includes(`nice ${LOWEST}`)) writeFileSync(session, String(LOWEST));
    return true;
  } catch (error) {
    // The kernel lets an ordinary user change one session in each tenth of a second.
    return (error as NodeJS.ErrnoException).code !== "EAGAIN";
  }
}

/** Lowers the priority of the busy processes if there are too many. Returns false if some must wait for another try. */
export function yieldProcessors(pids: number[]): boolean {
  const fairCount = 2 * availableParallelism();
  const busy = pids.length > fairCount ? pids.filter(isBusy) : [];
  return busy.length <= fairCount || busy.map(lower).every(Boolean);
}
