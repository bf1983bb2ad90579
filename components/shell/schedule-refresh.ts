import { unstable_isUnrecognizedActionError as isFromOlderBuild } from "next/navigation";
import { refreshPage } from "#app/(dashboard)/refresh-page.ts";

/** Events that arrive within this time share one refresh. */
const BATCH_MS = 50;
const MIN_PAUSE_MS = 1000;
const MAX_PAUSE_MS = 5000;
/** A slow render means that the server is busy, so the page pauses for this multiple of the render time. */
const PAUSE_FACTOR = 8;

let state: "idle" | "busy" | "due" = "idle";

const hasDraft = (): boolean =>
  [...document.querySelectorAll("textarea")].some((box) => box.value !== box.defaultValue);

const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

async function refreshWhileDue(): Promise<void> {
  await sleep(BATCH_MS);
  while (state === "due") {
    state = "busy";
    const start = performance.now();
    await refreshPage().catch((error) =>
      isFromOlderBuild(error) && !hasDraft() ? location.reload() : scheduleRefresh(),
    );
    await sleep(Math.min(MAX_PAUSE_MS, Math.max(MIN_PAUSE_MS, PAUSE_FACTOR * (performance.now() - start))));
  }
  state = "idle";
}

/** Schedules a refresh of the page. Rendering costs the server far more than streaming, so refreshes are throttled. */
export function scheduleRefresh(): void {
  const wasIdle = state === "idle";
  state = "due";
  if (wasIdle) void refreshWhileDue();
}
