import { z } from "zod";
import { command } from "#core/command.ts";
import { visibleRuns } from "#platform/access/visibility.ts";

export const answeredApprovals = command({
  name: "dashboard.answered",
  summary: "List the latest approvals that no longer wait, for a page that still shows them",
  internal: true,
  input: z.strictObject({}),
  run: async ({ db, actor }) => ({
    answered: await db.approval.findMany({
      where: { status: { not: "pending" }, run: visibleRuns(actor) },
      select: { id: true, kind: true, status: true, decidedBy: true, forThread: true, note: true },
      orderBy: { id: "desc" },
      take: 200,
    }),
  }),
});
