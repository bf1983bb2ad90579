import { feature } from "#core/feature.ts";
import { workOn } from "#platform/db/jobs.ts";
import { DUE, type DueJob, windAll } from "./clock.ts";
import { addSchedule } from "./commands/add.ts";
import { listSchedules } from "./commands/list.ts";
import { pauseSchedule, resumeSchedule } from "./commands/pause.ts";
import { removeSchedule } from "./commands/remove.ts";
import { runSchedule } from "./commands/run.ts";
import { fireDue } from "./fire.ts";

export const schedules = feature({
  commands: [addSchedule, listSchedules, removeSchedule, pauseSchedule, resumeSchedule, runSchedule],
  async start(services) {
    if (services.alone) return undefined;
    const stop = await workOn<DueJob>(services, DUE, {}, ({ id, data }) => fireDue(services, data.id, id));
    await windAll(services);
    return stop;
  },
});
