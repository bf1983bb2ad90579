import { feature } from "#core/feature.ts";
import { checkDatabase } from "#platform/db/check.ts";
import { runEvents } from "./commands/events.ts";
import { getRun } from "./commands/get.ts";
import { listRuns } from "./commands/list.ts";
import { setRunMode } from "./commands/mode.ts";
import { indexRequest } from "./commands/search.ts";
import { stopRun } from "./commands/stop.ts";
import { startLoneWorker } from "./lone-worker.ts";
import { watchForLostAccess } from "./lost-access.ts";
import { steer } from "./steer.ts";
import { stopRunsOf } from "./stop.ts";
import { startWorker } from "./worker.ts";

export const runs = feature({
  commands: [listRuns, getRun, runEvents, stopRun, setRunMode],
  async start(services) {
    services.steer = (tx, runId, message) => steer(services, tx, runId, message);
    services.stopRunsOf = (tx, userId, by) => stopRunsOf(services, tx, userId, by);
    return services.alone ? undefined : watchForLostAccess(services);
  },
  checks: checkDatabase,
  ended: indexRequest,
});

/** Apart from the rest so that it can start last, when everything that a run needs is up, and stop first. */
export const worker = feature({
  start: async (services) => (services.alone ? startLoneWorker(services) : startWorker(services)),
});
