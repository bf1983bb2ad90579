/** Kills a child that was spawned `detached`, with all that it started. */
export function killGroup({ pid }: { pid?: number }, signal: NodeJS.Signals = "SIGKILL"): void {
  try {
    if (pid) process.kill(-pid, signal);
  } catch {
    // The process group has already exited.
  }
}
