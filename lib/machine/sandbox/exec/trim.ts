// A sandbox spends most of its life waiting for the model. V8 would never give memory back by itself, because this
// heap is too small for it to bother with, yet every live run pays for it.

const IDLE_MS = 500;
/** A collection takes about 20 ms, so it waits until there is this much to gain. */
const WORTH_BYTES = 1.5 * 2 ** 20;

let sizeAfterTrim = 0;

function trim(): void {
  if (process.memoryUsage.rss() - sizeAfterTrim < WORTH_BYTES) return;
  // Only this kind of collection returns the emptied pages to the system.
  gc?.({ type: "major", execution: "sync", flavor: "last-resort" });
  sizeAfterTrim = process.memoryUsage.rss();
}

const timer = setTimeout(trim, IDLE_MS).unref();

/** Gives unused memory back to the system, once this has not been called for a moment. It needs `--expose-gc`. */
export function trimWhenIdle(): void {
  timer.refresh();
}
