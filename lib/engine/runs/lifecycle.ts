import { setTimeout as sleep } from "node:timers/promises";
import { isFault } from "#core/errors.ts";
import { toFault } from "#core/http.ts";
import { outageOf } from "#core/outage.ts";
import type { Services } from "#core/services.ts";
import { retryOutage } from "#platform/db/retry.ts";
import { attempt } from "./attempt/attempt.ts";
import type { Ending } from "./attempt/live.ts";
import { claim, giveBack } from "./claim.ts";
import { finish, type Outcome } from "./finish.ts";
import { afterServerLoss } from "./server-loss.ts";
import type { RunRow } from "./view.ts";
import { workflowOf } from "./workflow.ts";

/** Looks at where a run stands and takes its next step. It answers nothing while it waits, holding no worker, until it is queued again. */
export type Workflow = (services: Services, run: RunRow) => Promise<Outcome | undefined>;

declare module "#core/feature.ts" {
  interface Feature {
    /** By built-in agent, for agents that have no model of their own. */
    workflows?: Record<string, Workflow>;
  }
}

/** With no other run on the host to blame. */
const MAX_LOSSES_ALONE = 4;
const MAX_LOSSES = 12;
const WORKFLOW_TRIES = 3;
const WORKFLOW_RETRY_MS = 1000;

async function nextStep(services: Services, run: RunRow, workflow: Workflow, tries = 1): Promise<Outcome | undefined> {
  if (run.stop === "hard") return { status: "stopped" };
  try {
    const outcome = await workflow(services, run);
    const isWaiting = !run.stop || (await services.db.run.count({ where: { parentId: run.id, endedAt: null } })) > 0;
    return outcome ?? (isWaiting ? undefined : { status: "stopped" });
  } catch (error) {
    if (outageOf(error)) throw error;
    // It may have been refused a child because a stop came while it ran.
    const { stop } = await services.db.run.findUniqueOrThrow({ where: { id: run.id } });
    if (stop && !run.stop) return undefined;
    if (stop) return { status: "stopped" };
    if (isFault(error) || tries === WORKFLOW_TRIES) return { status: "failed", error: toFault(error).message };
    await sleep(WORKFLOW_RETRY_MS);
    return nextStep(services, run, workflow, tries + 1);
  }
}

/** A message that comes as a workflow ends gets it one more look. */
async function advance(services: Services, run: RunRow, workflow: Workflow, yields = true): Promise<void> {
  const outcome = await nextStep(services, run, workflow);
  if (!outcome) return giveBack(services, run);
  if (await finish(services, run, outcome, yields && outcome.status === "succeeded")) return;
  const again = await claim(services, run.id, run);
  if (again) await advance(services, again, workflow, false);
}

/** One attempt after another, for as long as it is only the host that is lost. */
async function converse(services: Services, first: RunRow, leaving: AbortSignal): Promise<boolean> {
  let run: RunRow | undefined = first;
  for (let losses = 0, lossesAlone = 0; run; run = await claim(services, run.id, run)) {
    // No attempt can begin in the name of someone who is disabled.
    if (run.requester.disabledAt) return finish(services, run, { status: "stopped" });
    // One loss proves nothing. After more, the run is kept away from those that have had none.
    let ending: Ending = leaving.aborted ? "released" : await attempt(services, run, leaving, Math.max(0, losses - 1));
    if (ending === "released") return giveBack(services, run).then(() => false);
    if (ending === "host-lost" || ending === "host-lost-alone") {
      losses++;
      if (ending === "host-lost-alone") lossesAlone++;
      if (lossesAlone < MAX_LOSSES_ALONE && losses < MAX_LOSSES) continue;
      ending = { status: "failed", error: `The ${run.harness} host stopped ${losses} times during this run.` };
    }
    const [ended, outcome] = [run, ending];
    if (await retryOutage(services, () => finish(services, ended, outcome))) return true;
  }
  return false;
}

/**
 * Works on a run until it ends or parks. False if it may be unfinished, for whoever has its job next.
 * Each wake of a workflow is a job of its own, so a `mayOverlap` job can find it held by a node that is well.
 */
export async function work(services: Services, id: string, leaving: AbortSignal, mayOverlap = false): Promise<boolean> {
  if (leaving.aborted) return false;
  const claimed = await claim(services, id);
  if (!claimed) return true;
  const workflow = workflowOf(services, claimed);
  const wasLost = claimed.wasHeld && !(workflow && mayOverlap);
  const run = wasLost ? await afterServerLoss(services, claimed, leaving) : claimed;
  if (!run) return false;
  return workflow ? advance(services, run, workflow).then(() => true) : converse(services, run, leaving);
}
