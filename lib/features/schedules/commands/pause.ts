import { type Context, command } from "#core/command.ts";
import { audit } from "#platform/access/audit.ts";
import { registerSchedule, unregisterSchedule } from "../clock.ts";
import { byId, getEditableSchedule, type ScheduleView, scheduleLine, toView } from "../view.ts";

async function setPaused(context: Context, id: string, paused: boolean): Promise<ScheduleView> {
  await getEditableSchedule(context, id);
  const schedule = await context.db.$transaction(async (tx) => {
    const row = await tx.schedule.update({
      where: { id },
      data: paused ? { paused } : { paused, failures: 0, error: null },
    });
    await (paused ? unregisterSchedule(context, id, tx) : registerSchedule(context, row, tx));
    await audit(tx, context.actor, paused ? "schedules.pause" : "schedules.resume", { id });
    return row;
  });
  return toView(context, schedule);
}

export const pauseSchedule = command({
  name: "schedules.pause",
  summary: "Stop a schedule from starting runs",
  input: byId,
  positional: ["id"],
  run: (context, { id }) => setPaused(context, id, true),
  text: scheduleLine,
});

export const resumeSchedule = command({
  name: "schedules.resume",
  summary: "Let a paused schedule start runs again",
  input: byId,
  positional: ["id"],
  run: (context, { id }) => setPaused(context, id, false),
  text: scheduleLine,
});
