import { feature } from "#core/feature.ts";
import { startQueueWorker } from "#platform/db/jobs.ts";
import { type DueJob, SCHEDULE_QUEUE, syncSchedules } from "./clock.ts";
import { addSchedule } from "./commands/add.ts";
import { listSchedules } from "./commands/list.ts";
import { pauseSchedule, resumeSchedule } from "./commands/pause.ts";
import { previewSchedule } from "./commands/preview.ts";
import { removeSchedule } from "./commands/remove.ts";
import { runSchedule } from "./commands/run.ts";
import { runDueSchedule } from "./fire.ts";

export const schedules = feature({
  commands: [addSchedule, listSchedules, previewSchedule, removeSchedule, pauseSchedule, resumeSchedule, runSchedule],
  async start(services) {
    if (services.alone) return undefined;
    const stop = await startQueueWorker<DueJob>(services, SCHEDULE_QUEUE, {}, ({ id, data }) =>
      runDueSchedule(services, data.id, id),
    );
    await syncSchedules(services);
    return stop;
  },
});
