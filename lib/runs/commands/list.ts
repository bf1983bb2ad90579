import { z } from "zod";
import { visibleRuns } from "#access/visibility.ts";
import { command } from "#core/command.ts";
import { lines } from "#core/text.ts";
import { STATUSES } from "#core/words.ts";
import { runLine, toView, withNames } from "../view.ts";

export const listRuns = command({
  name: "runs.list",
  summary: "List the runs that you can see, newest first",
  input: z.strictObject({
    status: z.enum(STATUSES).optional(),
    thread: z.string().optional(),
    parent: z.string().optional().describe("Only this run's children, oldest first"),
    limit: z.int().min(1).max(500).default(50),
  }),
  async run(context, { status, thread, parent, limit }) {
    const rows = await context.db.run.findMany({
      where: { status, threadId: thread, parentId: parent, ...visibleRuns(context.actor) },
      orderBy: { id: parent ? "asc" : "desc" },
      take: limit,
      include: withNames,
    });
    return { runs: rows.map((row) => toView(context, row)) };
  },
  text: ({ runs }) => (runs.length === 0 ? "No runs." : lines(runs.map(runLine))),
});
