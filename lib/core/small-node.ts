/** Node flags that save memory, for our small programs that only start processes and relay bytes. */
export const SMALL_NODE: readonly string[] = [
  "--disable-sigusr1",
  "--max-semi-space-size=1",
  "--optimize-for-size",
  "--single-threaded",
  "--v8-pool-size=1",
  "--no-opt",
];
