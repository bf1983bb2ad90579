import { hash } from "node:crypto";
import { fromPrisma } from "pg-boss";
import { messageOf } from "#core/errors.ts";
import { invalidInput } from "#core/input.ts";
import type { Services } from "#core/services.ts";
import type { Tx } from "#platform/db/driver.ts";
import type { Schedule } from "#platform/db/generated/client.ts";

export const DUE = "schedules";
const HOUR_MS = 3_600_000;

export interface DueJob {
  id: string;
}

type Timing = Pick<Schedule, "cron" | "timezone">;

export function nextTime({ queue }: Services, { cron, timezone }: Timing, from?: Date): Date | undefined {
  return queue.previewSchedule(cron, { tz: timezone, count: 1, from })[0];
}

/** The next times, as far as daylight saving has moved them out of the hour that the clocks skip. */
export function movedTimes(services: Services, timing: Timing, from?: Date): Date[] {
  const inUtc = { ...timing, timezone: "UTC" };
  function isMoved(time: Date): boolean {
    const onTheWall = Date.parse(`${time.toLocaleString("sv", { timeZone: timing.timezone })}Z`);
    return nextTime(services, inUtc, new Date(onTheWall - 1))?.getTime() !== onTheWall;
  }
  const next = nextTime(services, timing, from);
  if (!next || !isMoved(next)) return [];
  // Once the clocks have changed, the queue no longer lists the rest of that hour's.
  const later = services.queue.previewSchedule(timing.cron, { tz: timing.timezone, count: 60, from });
  return later.filter((time) => time.getTime() - next.getTime() < HOUR_MS && isMoved(time));
}

/** The queue lists such a time, but sends nothing for it. The job's id keeps it from being sent twice. */
export async function coverMovedTimes(services: Services, schedule: Schedule, tx?: Tx): Promise<void> {
  for (const startAfter of movedTimes(services, schedule)) {
    const id = hash("md5", `${schedule.id} ${startAfter.getTime()}`).replace(
      /^(.{8})(.{4})(.{4})(.{4})/,
      "$1-$2-$3-$4-",
    );
    await services.queue.send(DUE, { id: schedule.id } satisfies DueJob, { id, startAfter, db: tx && fromPrisma(tx) });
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

/** Has the queue send a job at each of the schedule's times, and one for any that passed while no server ran. */
export async function wind(services: Services, schedule: Schedule, tx?: Tx): Promise<void> {
  const { id, cron, timezone } = schedule;
  const options = { key: id, tz: timezone, missed: "once" as const, db: tx && fromPrisma(tx) };
  await services.queue.schedule(DUE, cron, { id } satisfies DueJob, options);
  await coverMovedTimes(services, schedule, tx);
}

export async function unwind({ queue }: Services, id: string, tx?: Tx): Promise<void> {
  await queue.unschedule(DUE, id, { db: tx && fromPrisma(tx) });
}

/** The table is the truth. The queue's own list may differ after a restore, or once a user has been removed. */
export async function windAll(services: Services): Promise<void> {
  const wound = new Set((await services.queue.getSchedules(DUE)).map(({ key }) => key));
  for (const schedule of await services.db.schedule.findMany({ where: { paused: false } }))
    if (!wound.delete(schedule.id)) await wind(services, schedule);
  for (const id of wound) await unwind(services, id);
}
