"use server";

import { tryCommand } from "#app/_server/try-command.ts";
import { describeCron } from "#components/schedules/describe-cron.ts";

/** Returns a sentence that says when a schedule would run, or nothing if it is not valid yet. */
export async function describeTiming(cron: string, timezone: string): Promise<string | undefined> {
  const outcome = await tryCommand("schedules.preview", { cron, timezone });
  if (!outcome.ok) return undefined;
  const format = new Intl.DateTimeFormat("en-GB", {
    weekday: "short",
    day: "numeric",
    month: "short",
    year: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    timeZone: outcome.result.timezone,
  });
  const times = outcome.result.times.map((time) => format.format(new Date(time)));
  return `${describeCron(cron.trim())}. Next: ${times.join("; ")}.`;
}
