/** Kills a child that was spawned `detached`, with all that it started. */
export function killGroup({ pid }: { pid?: number }): void {
  try {
    if (pid) process.kill(-pid, "SIGKILL");
  } catch {
    // The process group has already exited.
  }
}
