// The first stage of a wait. The run gives up its place on the node at once, but keeps its conversation and sandbox for
// a while, since most answers come soon. After that it is parked (park.ts).
import { setTimeout as sleep } from "node:timers/promises";
import { listBackgroundProcesses } from "#machine/sandbox/background.ts";
import type { RunContext } from "../hooks.ts";
import { QUEUED } from "../queue/queue.ts";

/** A harness can make a call before its model's response has ended. This lets the rest be recorded. */
const SETTLE_MS = 500;
const KEEP_CONVERSATION_MS = 60_000;
const KEEP_SANDBOX_MS = 30 * 60_000;

/** What parking a run would lose, from least to most. */
const LOSS = { nothing: 0, files: 1, processes: 2 };

interface OpenWait {
  loss: number;
  park: AbortController;
}

const idleRuns = new Set<string>();
/** In the order in which they began. */
const openWaits = new Set<OpenWait>();

/** Whether this node has the run, but only to wait for a person. Such a run takes none of the node's places. */
export const isIdleHere = (runId: string): boolean => idleRuns.has(runId);

function parkSurplus(limit: number): void {
  const byLoss = [...openWaits].sort((a, b) => a.loss - b.loss);
  for (const wait of byLoss.slice(0, Math.max(0, openWaits.size - limit))) {
    openWaits.delete(wait);
    wait.park.abort();
  }
}

/** Resolves when the run should be parked: when its time is up, or when the node has too many open waits. */
async function keepOpen({ config }: RunContext, loss: number, ended: AbortSignal): Promise<void> {
  const wait = { loss, park: new AbortController() };
  openWaits.add(wait);
  parkSurplus(config.current.limits.maxOpenWaits);
  const signal = AbortSignal.any([ended, wait.park.signal]);
  await sleep(loss === LOSS.nothing ? KEEP_CONVERSATION_MS : KEEP_SANDBOX_MS, undefined, { signal }).catch(() => {});
  openWaits.delete(wait);
}

/** Frees the run's place whenever it is idle, and ends the attempt once it has been idle for long. */
export function parkWhenIdle(context: RunContext): void {
  const { run, attempt, workspace, bus, alone } = context;
  let hasRunCommands = false;
  attempt.observe((event) => {
    hasRunCommands ||= event.type === "tool_result" && event.tool === "bash" && !event.interrupted;
  });
  const listProcesses = async (): Promise<string[]> =>
    hasRunCommands && workspace ? listBackgroundProcesses(await workspace.sandbox) : [];

  async function parkLater(ended: AbortSignal): Promise<void> {
    await sleep(SETTLE_MS, undefined, { signal: ended });
    const hasProcesses = (await listProcesses()).length > 0;
    const hasFiles = hasRunCommands || attempt.activity.holdsSubagent;
    await keepOpen(context, hasProcesses ? LOSS.processes : hasFiles ? LOSS.files : LOSS.nothing, ended);
    ended.throwIfAborted();
    const stopped = await listProcesses();
    if (ended.aborted || attempt.toolsOff) return;
    attempt.record({ type: "parked", attempt: attempt.number, stopped, following: [...attempt.activity.following] });
    attempt.end("parked");
  }

  attempt.activity.onIdle((ended) => {
    idleRuns.add(run.id);
    ended.addEventListener("abort", () => idleRuns.delete(run.id));
    bus.publish(QUEUED);
    // A terminal's conversation cannot be resumed, and a CLI command without a server has no queue to come back by.
    if (run.kind === "hosted" && !alone) parkLater(ended).catch((error) => ended.aborted || attempt.abandon(error));
  });
}
