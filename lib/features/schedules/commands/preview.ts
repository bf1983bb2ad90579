import { z } from "zod";
import { command } from "#core/command.ts";
import { checkTiming } from "../clock.ts";

export const previewSchedule = command({
  name: "schedules.preview",
  summary: "List the next three times of a schedule that is being written",
  internal: true,
  input: z.strictObject({ cron: z.string().trim().min(1).max(200), timezone: z.string().trim().max(100) }),
  async run(context, { cron, timezone: typed }) {
    const timezone = typed || "UTC";
    checkTiming(context, { cron, timezone });
    return {
      timezone,
      times: context.queue.previewSchedule(cron, { tz: timezone, count: 3 }).map((time) => time.toISOString()),
    };
  },
});
