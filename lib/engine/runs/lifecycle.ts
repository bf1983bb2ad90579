// The path of a request, from `submit` to the reply:
//
// 1. `submit` (submit.ts) adds the message to the thread's live run, or stores a new run together with its job.
// 2. A worker (queue/worker.ts) takes the job and calls `workOnRun` below, which claims the run.
// 3. The run's kind picks its driver: `driveHosted` (hosted.ts), `driveWorkflow` (workflow.ts) or `driveAttached`
//    (surfaces/attach/driver.ts).
// 4. `prepareAttempt` (attempt/prepare.ts) checks access, and sets up the workspace, limits, rules, tools and gate.
// 5. `Dialogue` (attempt/dialogue.ts) sends the request to the harness. The harness calls back with its session's
//    token: model calls reach `proxyModelCall` (models/proxy.ts), and tool calls reach `RunGate` (gate/run-gate.ts).
// 6. When the model stops, `Dialogue.conclude` ends the attempt, and `finish` (finish.ts) stores the reply.
//    Each surface reads it from the record.
//
// What optional features add along the way is listed in server/run-hooks.ts.
import type { Services } from "#core/services.ts";
import { claim } from "./queue/claim.ts";
import { afterServerLoss } from "./queue/server-loss.ts";
import type { RunRow } from "./view.ts";

/** Works on a claimed run until it ends or waits. Returns false if its job must be tried again. */
export type RunDriver = (services: Services, run: RunRow, shutdown: AbortSignal) => Promise<boolean>;

/**
 * Claims a run and drives it. Returns false if its job must be tried again. Each wake of a workflow is a separate job,
 * so a job that `mayOverlap` can find the workflow held by a node that is healthy.
 */
export async function workOnRun(
  services: Services,
  id: string,
  shutdown: AbortSignal,
  mayOverlap = false,
): Promise<boolean> {
  if (shutdown.aborted) return false;
  const claimed = await claim(services, id);
  if (!claimed) return true;
  const wasLost = claimed.wasHeld && !(claimed.kind === "workflow" && mayOverlap);
  const run = wasLost ? await afterServerLoss(services, claimed, shutdown) : claimed;
  return run ? services.drivers[run.kind](services, run, shutdown) : false;
}
