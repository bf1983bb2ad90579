// The driver for an agent that has no model of its own, such as `ship`. It holds no worker while it waits.
import { setTimeout as sleep } from "node:timers/promises";
import { AppError, isAppError } from "#core/errors.ts";
import { toAppError } from "#core/http.ts";
import { toOutageError } from "#core/outage.ts";
import type { Services } from "#core/services.ts";
import { presetOf } from "#platform/db/run-row.ts";
import { finish, type Outcome } from "./finish.ts";
import type { RunDriver } from "./lifecycle.ts";
import { claim, releaseClaim } from "./queue/claim.ts";
import type { RunRow } from "./view.ts";

/** Reads where a run stands, and takes its next step. Returns undefined to wait until the run is queued again. */
export type Workflow = (services: Services, run: RunRow) => Promise<Outcome | undefined>;

const MAX_TRIES = 3;
const RETRY_MS = 1000;

export const driveWorkflow: RunDriver = async (services, run) => {
  await advance(services, run, true);
  return true;
};

/** A message that arrives just as the workflow succeeds gets it one more step. */
async function advance(services: Services, run: RunRow, waitsForMessages: boolean): Promise<void> {
  const outcome = await takeStep(services, run);
  if (!outcome) return releaseClaim(services, run);
  if (await finish(services, run, outcome, waitsForMessages && outcome.status === "succeeded")) return;
  const again = await claim(services, run.id, run);
  if (again) await advance(services, again, false);
}

async function takeStep(services: Services, run: RunRow, tries = 1): Promise<Outcome | undefined> {
  const { db, workflows } = services;
  if (run.stop === "hard") return { status: "stopped" };
  try {
    const workflow = workflows.get(presetOf(run).base);
    if (!workflow) throw new AppError("setup", `This server cannot run the ${run.agent} agent.`);
    const outcome = await workflow(services, run);
    const isWaiting = !run.stop || (await db.run.count({ where: { parentId: run.id, endedAt: null } })) > 0;
    return outcome ?? (isWaiting ? undefined : { status: "stopped" });
  } catch (error) {
    if (toOutageError(error)) throw error;
    // A stop that came during the step refuses the step's child run, and also queues the workflow again.
    const { stop } = await db.run.findUniqueOrThrow({ where: { id: run.id } });
    if (stop) return run.stop ? { status: "stopped" } : undefined;
    if (isAppError(error) || tries === MAX_TRIES) return { status: "failed", error: toAppError(error).message };
    await sleep(RETRY_MS);
    return takeStep(services, run, tries + 1);
  }
}
