import { fromPrisma } from "pg-boss";
import { messageOf } from "#core/errors.ts";
import { invalidInput } from "#core/input.ts";
import type { Services } from "#core/services.ts";
import type { Tx } from "#db/driver.ts";
import type { Schedule } from "#db/generated/client.ts";

export const DUE = "schedules";

export interface DueJob {
  id: string;
}

type Timing = Pick<Schedule, "cron" | "timezone">;

export function nextTime({ queue }: Services, { cron, timezone }: Timing): Date | undefined {
  return queue.previewSchedule(cron, { tz: timezone, count: 1 })[0];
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
export async function wind({ queue }: Services, { id, cron, timezone }: Schedule, tx?: Tx): Promise<void> {
  const options = { key: id, tz: timezone, missed: "once" as const, db: tx && fromPrisma(tx) };
  await queue.schedule(DUE, cron, { id } satisfies DueJob, options);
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
