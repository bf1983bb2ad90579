import { feature } from "#core/feature.ts";
import { checkDatabase } from "#platform/db/check.ts";
import { runEvents } from "./commands/events.ts";
import { getRun } from "./commands/get.ts";
import { listRuns } from "./commands/list.ts";
import { setRunMode } from "./commands/mode.ts";
import { stopRun } from "./commands/stop.ts";
import { watchForLostAccess } from "./lost-access.ts";
import { startLoneWorker } from "./queue/lone-worker.ts";
import { startWorker } from "./queue/worker.ts";

export const runs = feature({
  commands: [listRuns, getRun, runEvents, stopRun, setRunMode],
  start: async (services) => (services.alone ? undefined : watchForLostAccess(services)),
  checks: checkDatabase,
});

/** The worker is a separate feature so that it starts last, when all that a run needs is up, and stops first. */
export const worker = feature({
  start: async (services) => (services.alone ? startLoneWorker(services) : startWorker(services)),
});
