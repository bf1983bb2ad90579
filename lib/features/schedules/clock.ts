import { hash } from "node:crypto";
import { fromPrisma } from "pg-boss";
import { messageOf } from "#core/errors.ts";
import { invalidInput } from "#core/input.ts";
import type { Services } from "#core/services.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Schedule } from "#platform/db/generated/client.ts";

export const SCHEDULE_QUEUE = "schedules";
const HOUR_MS = 3_600_000;

export interface DueJob {
  id: string;
}

type Timing = Pick<Schedule, "cron" | "timezone">;

export function nextTime({ queue }: Services, { cron, timezone }: Timing, from?: Date): Date | undefined {
  return queue.previewSchedule(cron, { tz: timezone, count: 1, from })[0];
}

/** Returns the next times if daylight saving has shifted them out of the hour that the clocks skip. */
export function shiftedTimes(services: Services, timing: Timing, from?: Date): Date[] {
  const inUtc = { ...timing, timezone: "UTC" };
  function isMoved(time: Date): boolean {
    const wallClockTime = Date.parse(`${time.toLocaleString("sv", { timeZone: timing.timezone })}Z`);
    return nextTime(services, inUtc, new Date(wallClockTime - 1))?.getTime() !== wallClockTime;
  }
  const next = nextTime(services, timing, from);
  if (!next || !isMoved(next)) return [];
  // List the whole hour now, because the queue stops listing its remaining times once the clocks have changed.
  const later = services.queue.previewSchedule(timing.cron, { tz: timing.timezone, count: 60, from });
  return later.filter((time) => time.getTime() - next.getTime() < HOUR_MS && isMoved(time));
}

/**
 * Enqueues jobs for times shifted by daylight saving, which the queue lists but never sends. Each job's id is derived
 * from its time, so it is not sent twice.
 */
export async function enqueueShiftedTimes(services: Services, schedule: Schedule, tx?: DbClient): Promise<void> {
  for (const startAfter of shiftedTimes(services, schedule)) {
    const id = hash("md5", `${schedule.id} ${startAfter.getTime()}`).replace(
      /^(.{8})(.{4})(.{4})(.{4})/,
      "$1-$2-$3-$4-",
    );
    await services.queue.send(SCHEDULE_QUEUE, { id: schedule.id } satisfies DueJob, {
      id,
      startAfter,
      db: tx && fromPrisma(tx),
    });
  }
}

export function checkTiming(services: Services, timing: Timing): void {
  const refuse = (field: string, message: string): Error => invalidInput([{ path: [field], message }]);
  try {
    new Intl.DateTimeFormat("en", { timeZone: timing.timezone });
  } catch {
    throw refuse("timezone", `${timing.timezone} is not a time zone; expected one such as Europe/Berlin`);
  }
  try {
    nextTime(services, timing);
  } catch (error) {
    throw refuse("cron", `${timing.cron} cannot be used: ${messageOf(error)}`);
  }
}

/** Makes the queue send a job at each of the schedule's times, plus one if any were missed while no server ran. */
export async function registerSchedule(services: Services, schedule: Schedule, tx?: DbClient): Promise<void> {
  const { id, cron, timezone } = schedule;
  const options = { key: id, tz: timezone, missed: "once" as const, db: tx && fromPrisma(tx) };
  await services.queue.schedule(SCHEDULE_QUEUE, cron, { id } satisfies DueJob, options);
  await enqueueShiftedTimes(services, schedule, tx);
}

export async function unregisterSchedule({ queue }: Services, id: string, tx?: DbClient): Promise<void> {
  await queue.unschedule(SCHEDULE_QUEUE, id, { db: tx && fromPrisma(tx) });
}

/** Makes the queue's schedules match the table. They can differ after a restore or after a user is removed. */
export async function syncSchedules(services: Services): Promise<void> {
  const registered = new Set((await services.queue.getSchedules(SCHEDULE_QUEUE)).map(({ key }) => key));
  for (const schedule of await services.db.schedule.findMany({ where: { paused: false } }))
    if (!registered.delete(schedule.id)) await registerSchedule(services, schedule);
  for (const id of registered) await unregisterSchedule(services, id);
}
