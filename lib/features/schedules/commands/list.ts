import { z } from "zod";
import { command } from "#core/command.ts";
import { listText } from "#core/text.ts";
import { findVisibleSchedules, scheduleLine, toView } from "../view.ts";

export const listSchedules = command({
  name: "schedules.list",
  summary: "List the schedules that you can see",
  input: z.strictObject({}),
  async run(context) {
    const rows = await findVisibleSchedules(context);
    return { schedules: await Promise.all(rows.map((row) => toView(context, row))) };
  },
  table: ({ schedules }) =>
    schedules.map(({ id, paused, cron, timezone, nextAt, owner, text }) => ({
      id,
      status: paused ? "paused" : "active",
      when: `${cron} ${timezone}`,
      next: nextAt,
      owner,
      request: text,
    })),
  text: ({ schedules }) => listText(schedules, "No schedules.", scheduleLine),
});
